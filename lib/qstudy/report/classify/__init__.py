"""The figures, tables and sentences of a classify study."""

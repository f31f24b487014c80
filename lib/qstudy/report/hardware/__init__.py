"""The figures, tables and sentences of a hardware study."""

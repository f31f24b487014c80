"""The figures, tables and sentences of a metrics study."""

"""The figures, tables and sentences of a trainability study."""

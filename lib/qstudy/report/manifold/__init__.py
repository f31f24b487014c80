"""The figures, tables and sentences of a manifold study."""

"""The figures, table and sentences of an overview, which reads other studies."""

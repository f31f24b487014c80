"""Readers of the official file formats. Each gives the arrays that `docs/formats.md` lists."""

"""Sources of data. Each module's `convert` writes the arrays that `docs/formats.md` lists."""

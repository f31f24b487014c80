"""What the `qstudy` command runs."""

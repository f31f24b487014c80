"""Data sets, splits and features."""

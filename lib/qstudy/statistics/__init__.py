"""Intervals and tests, as pure functions of arrays. NaN stands for a value that means nothing."""

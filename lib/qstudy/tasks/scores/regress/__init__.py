"""Scores of regression."""

"""Trained circuits on IBM devices, real or simulated."""

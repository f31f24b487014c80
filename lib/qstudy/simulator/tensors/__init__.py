"""The simulator's plan, run with PyTorch operations on any device."""

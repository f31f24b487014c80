"""Circuits: the gate list, the way to it from PennyLane, and the built-in ones."""

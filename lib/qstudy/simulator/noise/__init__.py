"""Exact simulation of noisy circuits, as tensor networks in the Pauli basis."""

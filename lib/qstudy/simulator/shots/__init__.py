"""Outputs and gradients as a device would estimate them, from a finite number of shots."""

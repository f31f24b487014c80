"""Quantum kernels, their diagnostics, and the support vector machines that use them."""

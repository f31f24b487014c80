"""From PennyLane, Qiskit and OpenQASM to a checked gate list."""

"""Built-in circuits. Each `build(qubits, layers)` has the form that a user's file has."""

"""The state-vector simulator. It knows only the gate list; start at `runner.Simulator`."""

"""One folder for each kind of study: its settings, its steps and its report."""

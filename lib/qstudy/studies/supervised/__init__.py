"""Studies that train models on labelled rows: classification and regression."""

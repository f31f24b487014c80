"""Models that scikit-learn fits. A file's name is the model's."""

"""Models that the training loop trains. A file's name is the model's."""

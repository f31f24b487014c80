"""The one training loop, the search over settings, and checkpoints. It knows no model."""

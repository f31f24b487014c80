"""The manifold kind of study."""

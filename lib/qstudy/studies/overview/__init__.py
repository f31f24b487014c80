"""The overview kind of study."""

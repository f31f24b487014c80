"""The metrics kind of study."""

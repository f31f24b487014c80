"""The hardware kind of study."""

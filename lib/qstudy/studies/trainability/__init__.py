"""The trainability kind of study."""

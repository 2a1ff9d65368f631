"""The effects of a camera."""

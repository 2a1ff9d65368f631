"""The effects of a camera, one to a file."""

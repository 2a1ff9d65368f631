"""The errors of a radar."""

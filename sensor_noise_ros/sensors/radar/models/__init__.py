"""The errors of a radar, one effect a file."""

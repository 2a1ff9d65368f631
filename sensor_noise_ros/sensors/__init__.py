"""The built-in kinds of sensor, one folder each."""

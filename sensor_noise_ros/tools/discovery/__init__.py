"""A first rig for the sensors that a running graph or a recording shows."""

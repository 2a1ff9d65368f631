"""The way of one message, which every kind of sensor shares."""

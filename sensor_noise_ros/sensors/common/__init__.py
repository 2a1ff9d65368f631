"""What several kinds of sensor share."""

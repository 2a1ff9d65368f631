"""The effects of wheel odometry, one to a file."""

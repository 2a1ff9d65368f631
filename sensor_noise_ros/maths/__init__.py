"""Random draws, drifts, poses and time, for any sensor. Nothing here knows ROS or a clock."""

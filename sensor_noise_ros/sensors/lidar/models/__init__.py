"""The errors of a lidar.

Points are float32 arrays of shape (3, n). A range of zero marks a point with no data, which every
effect leaves as it is.
"""

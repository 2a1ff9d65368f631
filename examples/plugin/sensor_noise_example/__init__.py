"""Two plug-ins of sensor_noise_ros: a new kind of sensor, and a new effect for the camera."""

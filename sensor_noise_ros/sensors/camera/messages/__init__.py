"""Images and CameraInfo, as NumPy arrays and back."""

"""The effects of an inertial measurement unit, one to a file."""

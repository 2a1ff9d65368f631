"""The physics of satellite positioning. Local vectors are east, north and up."""

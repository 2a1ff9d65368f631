"""The errors of an ultrasonic range finder, and the cone through which it hears."""

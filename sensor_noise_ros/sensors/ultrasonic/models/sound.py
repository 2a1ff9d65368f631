"""How the air's temperature misleads an ultrasonic range finder."""


def speed_of_sound(celsius: float) -> float:
    """Return the speed of sound in dry air, in m/s."""
    return 331.3 + 0.606 * celsius


def range_scale_error(assumed_celsius: float, true_celsius: float) -> float:
    """Return the share by which a range reads too long: sound is slower in colder air."""
    return speed_of_sound(assumed_celsius) / speed_of_sound(true_celsius) - 1

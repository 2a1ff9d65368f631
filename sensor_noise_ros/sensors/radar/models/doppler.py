"""Radial velocity: that of the still world, of swinging limbs, and its wrapping."""

import math
from dataclasses import replace

import numpy as np

from sensor_noise_ros.maths.arrays import Array, Floats
from sensor_noise_ros.maths.rng import Rng
from sensor_noise_ros.simd.kernel import kernel
from .detections import Detections, Label

# A detection within this of the still world's radial velocity is still, in m/s.
STILL_TOLERANCE = 0.3
_WALKING_SPEED, _RUNNING_SPEED = 1.4, 3.0
_LIMB_REACH, _LIMB_LOSS = 0.3, 8.0
_TRIALS, _MOST_VOTERS, _FEWEST_STILL = 24, 128, 5
_GOLDEN, _RIDGE = 0.618034, 1e-5


def wrapped(detections: Detections, limit: float) -> Detections:
    """Fold radial velocities into ±limit. Those within it stay exactly as they are."""
    turns = np.nan_to_num(np.rint(detections.velocity / (2 * limit)), posinf=0, neginf=0)
    return replace(detections, velocity=detections.velocity - 2 * limit * turns)


def fitted_still_velocity(detections: Detections) -> Floats | None:
    """Return the vector u for which u·direction is most detections' velocity, if there is one.

    This is RANSAC on pairs, then least squares. The pairs are fixed, so that it needs no draws.
    """
    step = 1 + len(detections) // _MOST_VOTERS
    voters = (detections.azimuth, detections.elevation, detections.velocity)
    equations = np.zeros((3, 4))
    if not _add_still_equations(np.array([each[::step] for each in voters]), equations):
        return None
    return np.asarray(np.linalg.solve(equations[:, :3], equations[:, 3]), float)


def shown_sign(detections: Detections, velocity: Floats) -> int:
    """Return the sign that most of a moving radar's detections give to receding, or 0 for none.

    Args:
        detections: A scan.
        velocity: The radar's own velocity.
    """
    still = -velocity @ detections.directions()
    telling = np.abs(still) > 2 * STILL_TOLERANCE
    needed = max(_FEWEST_STILL, int(telling.sum()) // 2 + 1)
    for sign in (1, -1):
        agree = telling & (np.abs(detections.velocity - sign * still) < STILL_TOLERANCE)
        if np.count_nonzero(agree) >= needed:
            return sign
    return 0


def warm_up() -> None:
    """Compile the kernel, or load it from the cache."""
    _add_still_equations(np.zeros((3, 0)), np.zeros((3, 4)))


def look_like_walkers(ground_velocity: Floats) -> Array:
    """Tell which radial velocities over the ground are those of someone on foot."""
    return (np.abs(ground_velocity) > STILL_TOLERANCE) & (np.abs(ground_velocity) <= _RUNNING_SPEED)


def limbs(walkers: Detections, still: Floats | None, rate: float, rng: Rng) -> Detections:
    """Return weak detections of arms and legs, caught at any phase of their swing.

    A foot rests on the ground, then overtakes the body at twice its speed. Pedals do no more.
    """
    generator = rng.generator("limbs")
    bodies = walkers[np.repeat(np.arange(len(walkers)), generator.poisson(rate, len(walkers)))]
    swing = np.full(len(bodies), _WALKING_SPEED)
    if still is not None:
        swing = np.fmin(np.abs(bodies.velocity - still @ bodies.directions()), _RUNNING_SPEED)
    phase = generator.uniform(0, math.tau, len(bodies))
    reach = np.minimum(_LIMB_REACH * swing / _WALKING_SPEED, bodies.range / 2)
    swung = replace(
        bodies,
        range=bodies.range + reach * np.sin(phase),
        velocity=bodies.velocity + swing * np.cos(phase),
    )
    return swung.labelled(Label.LIMB).weakened(_LIMB_LOSS)


@kernel
def _add_still_equations(voters: Floats, equations: Floats) -> bool:
    """Sum the normal equations of the largest consensus, and tell whether it is a majority."""
    count = voters.shape[1]
    if count < _FEWEST_STILL:
        return False
    rows = np.empty((count, 4))
    for k in range(count):
        level = math.cos(voters[1, k])
        rows[k, 0], rows[k, 1] = level * math.cos(voters[0, k]), level * math.sin(voters[0, k])
        rows[k, 2], rows[k, 3] = math.sin(voters[1, k]), voters[2, k]
    most, best_x, best_y = 0, 0.0, 0.0
    for trial in range(_TRIALS):
        i = trial * count // _TRIALS
        a, b = rows[i], rows[(i + 1 + int(trial * _GOLDEN % 1 * (count - 1))) % count]
        determinant = a[0] * b[1] - b[0] * a[1]
        x, y = (a[3] * b[1] - b[3] * a[1]) / determinant, (b[3] * a[0] - a[3] * b[0]) / determinant
        votes = 0
        for k in range(count):
            votes += abs(x * rows[k, 0] + y * rows[k, 1] - rows[k, 3]) < STILL_TOLERANCE
        if votes > most:
            most, best_x, best_y = votes, x, y
    for k in range(count):
        if abs(best_x * rows[k, 0] + best_y * rows[k, 1] - rows[k, 3]) < STILL_TOLERANCE:
            for entry in range(12):
                equations[entry // 4, entry % 4] += rows[k, entry // 4] * rows[k, entry % 4]
    # The ridge leaves at zero a component that a flat or narrow field cannot show.
    for axis in range(3):
        equations[axis, axis] += _RIDGE * most
    return most >= _FEWEST_STILL and 2 * most > count

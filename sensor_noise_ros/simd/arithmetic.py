"""Float32 arithmetic that vectorises where logarithms, powers and branches do not."""

import math

import numpy as np
from numpy import float32, int32

from sensor_noise_ros.simd.kernel import inline_kernel


def coefficients(*values: float) -> tuple[float32, ...]:
    """Return a polynomial, constant term first. A tuple's length lets the compiler unroll it."""
    return tuple(map(float32, values))


@inline_kernel
def polynomial(x: float32, terms: tuple[float32, ...]) -> float32:
    """Evaluate by Horner's rule."""
    value = terms[-1]
    for power in range(len(terms) - 2, -1, -1):
        value = value * x + terms[power]
    return value


@inline_kernel
def polynomial_in_root(x: float32, terms: tuple[float32, ...]) -> float32:
    """Evaluate a polynomial in √x. Its even and odd halves need not wait for the slow root."""
    return polynomial(x, terms[1::2]) * np.sqrt(x) + polynomial(x, terms[::2])


@inline_kernel
def clamp(x: float32, most: float32) -> float32:
    """Limit a value to [0, most]. NaN becomes zero."""
    x = x if x > float32(0) else float32(0)
    return x if x < most else most


_EXPONENTIAL = coefficients(*(1 / math.factorial(power) for power in range(8)))
# ln 2 in two parts, the first with so few bits that its multiples are exact.
_LOG_2, _LOG_2_REST = float32(355 / 512), float32(math.log(2) - 355 / 512)


@inline_kernel
def exp(x: float32) -> float32:
    """Return eˣ for x within ±80, to a unit or two in the last place."""
    doublings = np.rint(x * float32(1 / math.log(2)))
    rest = x - doublings * _LOG_2 - doublings * _LOG_2_REST
    return polynomial(rest, _EXPONENTIAL) * int32((int32(doublings) + 127) << 23).view(float32)

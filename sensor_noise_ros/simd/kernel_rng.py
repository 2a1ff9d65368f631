"""Random draws that are functions of a key and a position, in arithmetic that vectorises.

Nothing here has state or looks up a table, so a loop over a row draws a whole vector of values at
once, and any split of an image among threads gives the same picture. Constants are cast because
one float64 would halve that vector.
"""

import math

import numpy as np
from numpy import float32, int32, uint32, uint64

from sensor_noise_ros.maths.arrays import Singles
from sensor_noise_ros.simd.arithmetic import coefficients, exp, polynomial
from sensor_noise_ros.simd.kernel import inline_kernel, vector_kernel

# Below this mean, in counts, the expansions about a normal distribution start to show.
FEW = float32(12)

# A count from few is summed for all values at once, and for some terms between checks.
_TERMS = 8

# Minimax fits, each to 7e-5 or better: 2·ln(2)·(m − 1) − 2·ln(m) for m in [1, 2], and
# sin(πt / 2) / t and cos(πt / 2) in t², for t in [−1, 1].
_LOG_CORRECTION = coefficients(
    2.4956688, -5.6717842, 4.9217819, -2.2608495, 0.5773606, -0.062194304
)
_SINE = coefficients(1.5703199, -0.64211244, 0.071860117)
_COSINE = coefficients(0.99999329, -1.2334845, 0.25258009, -0.019095613)

# 2³² divided by the golden ratio. Its multiples spread evenly, however few there are.
_GOLDEN = uint32(0x9E3779B9)


@inline_kernel
def subkey(key: uint64, index: int) -> uint64:
    """Return the key of an independent stream. Keys in any simple sequence share no streams."""
    return _mix(_mix(key) + uint64(index + 1) * uint64(0x9E3779B97F4A7C15))


@inline_kernel
def _mix(x: uint64) -> uint64:
    """Scramble 64 bits, as SplitMix64 does."""
    x = (x ^ (x >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> uint64(27))) * uint64(0x94D049BB133111EB)
    return x ^ (x >> uint64(31))


@vector_kernel
def draw_normal(key: uint64, z: Singles) -> None:
    """Fill `z` with independent standard normal values, whose tails reach 6.5 sigma.

    This is the Box-Muller transform. One hash gives a pair its signed radius, and the hash's
    golden multiple gives its angle: over all hashes, the two form an even lattice of 2³² points.
    """
    pairs = len(z) // 2
    first, second = z[:pairs], z[pairs:]
    for i in range(pairs):
        first[i], second[i] = _uniform_pair(key, i)
    for i in range(pairs):
        first[i], second[i] = _box_muller(first[i], second[i])
    if len(z) % 2:
        z[-1] = _box_muller(*_uniform_pair(key, pairs))[0]


@vector_kernel
def draw_poisson(key: uint64, means: Singles, counts: Singles, scratch: Singles) -> None:
    """Fill `counts` with a Poisson draw for each of `means`. `scratch` has three rows as long."""
    few = _how_many_are_few(means)
    counts[:] = 0
    if few < len(means):
        draw_normal(subkey(key, 0), counts)
        for i in range(len(means)):
            count = _poisson_quantile(max(means[i], FEW), counts[i])
            counts[i] = float32(0) if means[i] < FEW else count
    if few:
        _count_few(key, means, counts, scratch[0], scratch[1], scratch[2])


@inline_kernel
def _how_many_are_few(means: Singles) -> int:
    few = 0
    for i in range(len(means)):
        few += means[i] < FEW
    return few


@vector_kernel
def _count_few(
    key: uint64,
    means: Singles,
    counts: Singles,
    goals: Singles,
    sums: Singles,
    terms: Singles,
) -> None:
    """Count the terms meanᵏ / k! that it takes to pass a uniform share of their total, e^mean."""
    for i in range(len(means)):
        share = float32(int32(_hash(key, i))) * float32(2**-32) + float32(0.5)
        goals[i] = share * exp(min(means[i], FEW)) if means[i] < FEW else float32(0)
        sums[i], terms[i] = 0, 1
    k, counting = float32(0), True
    while counting:
        counting = False
        for i in range(len(means)):
            mean, goal, count, total, term = means[i], goals[i], counts[i], sums[i], terms[i]
            for ahead in range(1, _TERMS + 1):
                before, total = total, total + term
                # Rounding can leave a goal just beyond the series, so stop where that stalls.
                short = (total < goal) & (total > before)
                count = count + float32(1) if short else count
                term *= mean * (float32(1) / (k + float32(ahead)))
            counts[i], sums[i], terms[i] = count, total, term if short else float32(0)
            counting |= short
        k += float32(_TERMS)


@inline_kernel
def _poisson_quantile(mean: float32, z: float32) -> float32:
    """Return the count whose rank is that of a normal value, by an expansion in 1 / √mean."""
    square, sigma = z * z, np.sqrt(mean)
    first = float32(1 / 3) + square * float32(1 / 6)
    second = z * (float32(-1 / 36) - square * float32(1 / 72))
    third = float32(-8 / 405) + square * (float32(7 / 810) + square * float32(1 / 270))
    return max(np.floor(mean + (sigma * z + first + (second * sigma + third) / mean)), float32(0))


@inline_kernel
def _hash(key: uint64, index: int) -> uint32:
    """Turn a position into 32 random bits.

    The key's halves enter in different rounds, so no stream is a shifted copy of another.
    Ufuncs stand in for operators, which Numba would widen to 64 bits.
    """
    x = np.add(uint32(key), np.multiply(uint32(index), _GOLDEN))
    x = np.multiply(np.bitwise_xor(x, np.right_shift(x, uint32(16))), uint32(0x21F0AAAD))
    x = np.add(x, uint32(key >> uint64(32)))
    return np.multiply(np.bitwise_xor(x, np.right_shift(x, uint32(15))), uint32(0x735A2D97))


@inline_kernel
def _uniform_pair(key: uint64, index: int) -> tuple[float32, float32]:
    """Return two uniform values: one within ±2³¹ that is never zero, and one within ±1."""
    bits = _hash(key, index)
    return float32(int32(bits | 1)), float32(int32(np.multiply(bits, _GOLDEN))) * float32(2**-31)


@inline_kernel
def _box_muller(u: float32, t: float32) -> tuple[float32, float32]:
    """Turn two uniform values into two normal ones. `t` spans half a turn, and `u` picks which."""
    radius = np.copysign(np.sqrt(abs(_radius_squared(abs(u)))), u)
    return radius * t * polynomial(t * t, _SINE), radius * polynomial(t * t, _COSINE)


@inline_kernel
def _radius_squared(u: float32) -> float32:
    """Return −2·ln(u / 2³¹). A float's bits are nearly its logarithm: correct for the mantissa."""
    bits = float32(u).view(int32)
    mantissa = int32((bits & 0x007FFFFF) | 0x3F800000).view(float32)
    rough = float32(int32(((127 + 31) << 23) - bits)) * float32(2 * math.log(2) / 2**23)
    return rough + polynomial(mantissa, _LOG_CORRECTION)

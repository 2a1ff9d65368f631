"""Randomness with no state: every number is a function of a key, so a run can be replayed."""

import struct
from hashlib import shake_128
from statistics import NormalDist

import numpy as np

_normal_quantile = NormalDist().inv_cdf


class Rng:
    """The random numbers of one key, such as a seed, a sensor and a stamp.

    Each effect asks under its own name, so switching one leaves the others' numbers alone.
    A few numbers come straight from a hash, which is far cheaper than seeding a generator.
    """

    __slots__ = ("_key",)

    def __init__(self, *key: int | str) -> None:
        self._key = repr(key)

    def at(self, *key: int | str) -> "Rng":
        """Return independent draws for a narrower key."""
        return Rng(self._key, *key)

    def uniforms(self, effect: str, count: int) -> list[float]:
        """Return numbers spread evenly between 0 and 1, both excluded."""
        return [((word >> 12) + 0.5) * 2.0**-52 for word in self._words(effect, count)]

    def normals(self, effect: str, count: int) -> list[float]:
        """Return standard normal numbers."""
        return list(map(_normal_quantile, self.uniforms(effect, count)))

    def generator(self, effect: str) -> np.random.Generator:
        """Return a NumPy generator, for arrays of draws."""
        return np.random.Generator(np.random.PCG64(np.frombuffer(self._bytes(effect, 16), "<u4")))

    def key(self, effect: str) -> int:
        """Return 64 random bits, as the key of a kernel's own counter-based generator."""
        return self._words(effect, 1)[0]

    def _words(self, effect: str, count: int) -> tuple[int, ...]:
        return struct.unpack(f"<{count}Q", self._bytes(effect, 8 * count))

    def _bytes(self, effect: str, count: int) -> bytes:
        return shake_128((self._key + effect).encode()).digest(count)

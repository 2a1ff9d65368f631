"""What an accelerometer feels away from its nominal place."""

from sensor_noise_ros.maths.rigid import Vector, cross


def felt_at(arm: Vector, force: Vector, spin: Vector, spin_rate: Vector) -> Vector:
    """Return the specific force at the end of a rigid arm: f + α×r + ω×(ω×r)."""
    terms = zip(force, cross(spin_rate, arm), cross(spin, cross(spin, arm)), strict=True)
    return [own + tangential + centripetal for own, tangential, centripetal in terms]

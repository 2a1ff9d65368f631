"""Rate, stamp jitter, latency and loss, which every sensor has."""

from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.tools.calibration.fit import Fit
from sensor_noise_ros.tools.measures.estimate import Estimate
from sensor_noise_ros.tools.measures.timing import Cadence, cadence_of, delays_of, latency_of

# Less than this, in seconds, is the rounding of a stamp that was once a float.
_FINEST = 1e-6
_FEWEST_MESSAGES = 10


def fit_timing(fit: Fit, stamps: Array, records: Array) -> None:
    """Fit a stream's timing, and say what its times cannot show."""
    stamped = stamps[stamps != 0]
    beat = cadence_of(stamped if len(stamped) else records)
    if beat:
        fit.remarks.append(f"Rate: {beat.rate.value:.6g} ± {beat.rate.error:.1g} Hz.")
    if len(records) < _FEWEST_MESSAGES:
        fit.remarks.append(f"Timing and loss are left out: they need {_FEWEST_MESSAGES} messages.")
        return
    if beat and beat.loss:
        _fit_loss(fit, beat, beat.loss)
    else:
        fit.remarks.append("Stamp jitter and loss are left out: the messages keep no steady beat.")
    if not len(stamped):
        fit.remarks.append("Stamp jitter and latency are left out: the messages have no stamps.")
        return
    jitter = beat.jitter if beat and beat.jitter else Estimate(0, 0)
    _set_time(fit, "timing.stamp_jitter", jitter)
    delays = delays_of(stamps, records)
    if delays is None:
        fit.remarks.append("Latency is left out: stamps and record times are not on one clock.")
        return
    latency = latency_of(delays, jitter.value)
    _set_time(fit, "timing.latency", latency.mean)
    _set_time(fit, "timing.latency_jitter", latency.jitter)
    if "timing.latency" in fit.lines:
        fit.remarks.append(
            "Latency is from stamp to record time, so holds any offset of the clocks."
        )


def _fit_loss(fit: Fit, beat: Cadence, loss: Estimate) -> None:
    fit.measured("dropout.probability", loss)
    # Independent losses come in runs too, of this mean length.
    by_chance = 1 / (1 - loss.value)
    if beat.burst_length and beat.burst_length.value > by_chance + 2 * beat.burst_length.error:
        fit.measured("dropout.burst_length", beat.burst_length, f"from {len(beat.gaps)} gaps")


def _set_time(fit: Fit, key: str, seconds: Estimate) -> None:
    if seconds.value > max(_FINEST, 2 * seconds.error):
        fit.measured(key, seconds, "s")

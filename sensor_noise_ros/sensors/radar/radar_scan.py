"""The detections of a radar_msgs/RadarScan."""

from operator import attrgetter

import numpy as np

from sensor_noise_ros.maths.arrays import Floats
from sensor_noise_ros.messages.access import Message, new_message, replaced
from .models.detections import Detections

_MEASURED = ("range", "azimuth", "elevation", "doppler_velocity")
_FIELDS = (*_MEASURED, "amplitude")


class RadarScan:
    """Reads and writes a RadarScan, as `RadarCloud` does a cloud."""

    has_velocity = True
    has_room = True
    # Every RadarScan has a place for the elevation, so that says nothing about the radar.
    declares_elevation = False

    def __init__(self, message: Message, amplitude_holds: str) -> None:
        self._message, self._amplitude_holds = message, amplitude_holds
        values = np.array(list(map(attrgetter(*_MEASURED), message.returns)), float).reshape(-1, 4)
        self._has_data = np.isfinite(values[:, :3]).all(axis=1) & (values[:, 0] > 0)
        self.detections = Detections.of(np.arange(len(values)), *values.T)[self._has_data]

    def column(self, quantity: str) -> Floats | None:
        """Return every return's `rcs` or `snr`, if that is what the amplitude holds."""
        return self._amplitudes() if quantity == self._amplitude_holds else None

    def message(self, detections: Detections, amplitude: float) -> Message:
        """Return the scan with the true detections that are left, followed by invented ones."""
        given, amplitudes = self._message.returns, self._amplitudes()
        # Whatever an amplitude holds, the message defines it to be in dB.
        change = detections.snr_change if self._amplitude_holds == "snr" else detections.rcs_change
        weakest = np.fmin.reduce(amplitudes[self._has_data]) if len(self.detections) else amplitude
        own = np.append(amplitudes, 0)[detections.source] + change
        strength = np.where(detections.are_echoes(), own, weakest)
        polar = (detections.range, detections.azimuth, detections.elevation, detections.velocity)
        rows = np.array((*polar, strength), np.float32).T.tolist()

        kept = {i: given[i] for i in np.flatnonzero(~self._has_data).tolist()}
        invented = []
        sources, labels = detections.source.tolist(), detections.label.tolist()
        for source, label, row in zip(sources, labels, rows, strict=True):
            values = dict(zip(_FIELDS, row, strict=True))
            if label:
                invented.append(new_message(self._message, "radar_msgs/msg/RadarReturn", **values))
            else:
                kept[source] = replaced(given[source], **values)
        return replaced(self._message, returns=[kept[i] for i in sorted(kept)] + invented)

    def _amplitudes(self) -> Floats:
        return np.array([each.amplitude for each in self._message.returns], float)

"""Turn a recording or an EMVA 1288 data set into a fitted rig."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from sensor_noise_ros.bag.recording import Recording, open_recording
from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.sensors.camera import calibrate_emva as emva
from sensor_noise_ros.sensors.camera.calibrate import fit_camera
from sensor_noise_ros.sensors.gnss.calibrate import fit_gnss
from sensor_noise_ros.sensors.imu.calibrate import fit_imu
from sensor_noise_ros.sensors.lidar.calibrate import fit_lidar
from sensor_noise_ros.sensors.radar.calibrate import fit_radar
from sensor_noise_ros.sensors.ultrasonic.calibrate import fit_ultrasonic
from sensor_noise_ros.tools.calibration.fit import CalibrationError, Fit, require
from sensor_noise_ros.tools.calibration.timing import fit_timing
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader
from sensor_noise_ros.tools.discovery.recorded import recorded_kind
from sensor_noise_ros.tools.discovery.sample import SENSOR_TYPES
from sensor_noise_ros.tools.rig_text import node_name, render

_EMVA_TOPIC = "/camera/image_raw"


def calibrate(path: Path, topic: str = "", sensor: str = "", transfer: str = "auto") -> Fit:
    """Return the parameters that a recording shows.

    Args:
        path: A recording, or an EMVA 1288 descriptor or its folder.
        topic: May be empty if there is only one sensor.
        sensor: The kind, where the messages would suggest another.
        transfer: How a camera's codes stand for light.
    """
    descriptor = None if (path / "metadata.yaml").exists() else emva.find_descriptor(path)
    if descriptor:
        fit = _empty_fit("camera", topic or _EMVA_TOPIC)
        emva.fit_emva(fit, *emva.read_descriptor(descriptor))
    else:
        with open_recording(path) as recording:
            fit = _fit_topic(recording, topic or _only_sensor(recording), sensor, transfer)
    try:
        Configuration(str(fit.values["sensor"]), fit.name, fit.values)
    except SettingsError as error:
        raise CalibrationError(f"The fit gives no valid rig. {error}") from error
    return fit


def fitted_rig(fit: Fit, path: Path) -> str:
    """Return the text of a fit's rig."""
    return render([fit], [f"Fitted to {path.resolve().name}. Each ± is one standard error."])


def _fit_topic(recording: Recording, topic: str, sensor: str, transfer: str) -> Fit:
    feed = TopicReader(recording, topic)
    require(feed.topic.count, 2, f"messages on '{topic}'")
    if sensor not in ("", "topic") and feed.topic.type not in KINDS[sensor].settings.message_types:
        raise CalibrationError(f"'{topic}' is a {feed.topic.type}, which no {sensor} sends.")
    sensor = sensor or (
        recorded_kind(recording, topic) if feed.topic.type in SENSOR_TYPES else "topic"
    )
    fitters: dict[str, Callable[[Fit, TopicReader], None]] = {
        "camera": partial(fit_camera, transfer=transfer),
        "lidar": fit_lidar,
        "radar": fit_radar,
        "imu": fit_imu,
        "gnss": fit_gnss,
        "ultrasonic": fit_ultrasonic,
    }
    fit = _empty_fit(sensor, topic)
    if sensor in fitters:
        fitters[sensor](fit, feed)
    else:
        fit.remarks.append("Only timing and loss are fitted.")
    fit_timing(fit, *feed.times())
    return fit


def _only_sensor(recording: Recording) -> str:
    sensors = [name for name, topic in recording.topics.items() if topic.type in SENSOR_TYPES]
    if len(sensors) != 1:
        choices = ", ".join(sorted(sensors or recording.topics))
        raise CalibrationError(f"Choose a topic with --topic: {choices}.")
    return sensors[0]


def _empty_fit(sensor: str, topic: str) -> Fit:
    fit = Fit(node_name(topic))
    fit.set("sensor", sensor)
    fit.set("input", topic, "change it to the simulator's topic")
    fit.set("preset", "ideal", "no error but those below")
    return fit

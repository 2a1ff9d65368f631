"""Turn a recording or a data set into a fitted rig."""

from pathlib import Path

from sensor_noise_ros.bag.recording import Recording, open_recording
from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.params.configuration import Configuration
from sensor_noise_ros.params.kinds import KINDS
from sensor_noise_ros.tools.calibration.fit import CalibrationError, Fit, require
from sensor_noise_ros.tools.calibration.timing import fit_timing
from sensor_noise_ros.tools.calibration.topic_reader import TopicReader
from sensor_noise_ros.tools.discovery.recorded import recorded_kind
from sensor_noise_ros.tools.discovery.sample import is_sensor_type, types_sent_by
from sensor_noise_ros.tools.rig_text import render


def calibrate(path: Path, topic: str = "", sensor: str = "", transfer: str = "auto") -> Fit:
    """Return the parameters that a recording shows.

    Args:
        path: A recording, or a data set in a format that some kind reads.
        topic: May be empty if there is only one sensor.
        sensor: The kind, where the messages would suggest another.
        transfer: How a camera's codes stand for light.
    """
    fit = _fit_data_set(path, topic)
    if not fit:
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


def _fit_data_set(path: Path, topic: str) -> Fit | None:
    if (path / "metadata.yaml").exists():
        return None
    for kind in KINDS.values():
        if (attempt := kind.load("calibrate").fit_data_set) and (fit := attempt(path, topic)):
            return fit
    return None


def _fit_topic(recording: Recording, topic: str, sensor: str, transfer: str) -> Fit:
    reader = TopicReader(recording, topic)
    type_name = reader.topic.type
    require(reader.topic.count, 2, f"messages on '{topic}'")
    if not sensor:
        sensor = recorded_kind(recording, topic) if is_sensor_type(type_name) else "topic"
    elif sensor not in KINDS:
        raise CalibrationError(f"--sensor is '{sensor}', but must be one of {', '.join(KINDS)}.")
    elif (types := types_sent_by(sensor)) and type_name not in types:
        raise CalibrationError(f"'{topic}' is a {type_name}, which no {sensor} sends.")
    fit = Fit.ideal(sensor, topic)
    fit.given = {"transfer": transfer}
    if fit_noise := KINDS[sensor].load("calibrate").fit:
        fit_noise(fit, reader)
    else:
        fit.remarks.append("Only timing and loss are fitted.")
    fit_timing(fit, *reader.times())
    return fit


def _only_sensor(recording: Recording) -> str:
    sensors = [name for name, topic in recording.topics.items() if is_sensor_type(topic.type)]
    if len(sensors) != 1:
        choices = ", ".join(sorted(sensors or recording.topics))
        raise CalibrationError(f"Choose a topic with --topic: {choices}.")
    return sensors[0]

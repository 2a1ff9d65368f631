"""A camera's noise from an EMVA 1288 data set: flat fields and darks at many exposures."""

import math
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from sensor_noise_ros.errors import MalformedMessageError
from sensor_noise_ros.maths.arrays import Array
from sensor_noise_ros.tools.calibration.fit import CalibrationError, Fit, require
from sensor_noise_ros.tools.measures.estimate import Estimate, mean_of
from sensor_noise_ros.tools.rig_text import rounded
from .calibrate_transfer import TransferCurve, transfer_panel
from .messages import image_codec

# The standard fits up to this share of saturation, and trusts no dark variance below this.
_LINEAR_RANGE, _LEAST_VARIANCE = 0.7, 0.24
_FEWEST_EXPOSURES = 4
_MOST_BITS = 16


class ImageSet(NamedTuple):
    """The images of one exposure time: two for temporal noise, or more for fixed patterns."""

    is_bright: bool
    exposure_ns: float
    images: list[Path]


class _Moments(NamedTuple):
    mean: float
    temporal: float
    spatial: float
    pixels: int


def fit_data_set(path: Path, topic: str) -> Fit | None:
    """Fit the data set that a descriptor or its folder holds, if the path is either."""
    if not (descriptor := find_descriptor(path)):
        return None
    fit = Fit.ideal("camera", topic or "/camera/image_raw")
    fit_emva(fit, *read_descriptor(descriptor))
    return fit


def find_descriptor(path: Path) -> Path | None:
    """Return the descriptor that a path is, or that a folder holds."""
    for file in sorted(path.glob("*.txt")) if path.is_dir() else [path]:
        if file.suffix == ".txt" and file.is_file():
            return file
    return None


def read_descriptor(path: Path) -> tuple[int, tuple[int, int], list[ImageSet]]:
    """Return a data set's bits, its height and width, and its images."""
    sizes: list[int] = []
    series: list[ImageSet] = []
    try:
        lines = path.read_text("latin-1").splitlines()
    except OSError as error:
        raise CalibrationError(f"Cannot read {path}: {error.strerror}.") from error
    for number, line in enumerate(lines, 1):
        tag, *words = line.replace(",", ".").split() or ["#"]
        try:
            if tag == "n":
                sizes = [int(words[index]) for index in range(3)]
            elif tag in ("b", "d"):
                series.append(ImageSet(tag == "b", float(words[0]), []))
            elif tag == "i":
                name = PureWindowsPath(line.strip()[1:].strip()).as_posix()
                series[-1].images.append(path.parent / name)
        except (ValueError, IndexError) as error:
            raise CalibrationError(f"{path}, line {number}, is not EMVA 1288: {line!r}.") from error
    if not (sizes and series):
        raise CalibrationError(f"{path} is no EMVA 1288 descriptor: it lacks 'n' or 'b' lines.")
    if not 1 <= sizes[0] <= _MOST_BITS:
        raise CalibrationError(f"{path} gives {sizes[0]} bits, but an image has 1 to {_MOST_BITS}.")
    return sizes[0], (sizes[2], sizes[1]), series


def read_image(path: Path) -> Array:
    """Return the levels of a monochrome image."""
    try:
        pixels = image_codec.decode(np.fromfile(path, np.uint8))
    except (OSError, ValueError, MalformedMessageError) as error:
        raise CalibrationError(f"Cannot read the image {path}: {error}") from error
    if pixels.ndim != 2:
        raise CalibrationError(f"{path} has colours, but a data set holds raw levels.")
    return pixels.astype(float)


def fit_emva(fit: Fit, bits: int, size: tuple[int, int], series: list[ImageSet]) -> None:
    """Fit gain, read noise, black level and fixed patterns by the standard's methods."""
    pairs = _bright_and_dark([each for each in series if len(each.images) == 2])
    require(len(pairs), _FEWEST_EXPOSURES, "bright pairs with a dark pair of the same exposure")
    if (found := read_image(next(s.images[0] for s in series if s.images)).shape) != size:
        fit.remarks.append(
            f"The images are {found[1]} x {found[0]}, not the descriptor's {size[1]} x {size[0]}."
        )
    bright, dark = np.array(pairs).transpose(1, 2, 0)
    curve = TransferCurve(bright[0] - dark[0], bright[1] - dark[1], bright[3])
    saturation = curve.means[bright[1].argmax()]
    curve = curve.where((curve.means > 0) & (curve.means <= _LINEAR_RANGE * saturation))
    require(len(curve.means), _FEWEST_EXPOSURES - 1, "exposures well below saturation")
    slope = float(curve.means @ curve.variances / (curve.means @ curve.means))
    if slope <= 0:
        raise CalibrationError("The images' noise does not grow with their light.")
    misfits = curve.means * (curve.variances - slope * curve.means)
    gain = Estimate(slope, float(np.linalg.norm(misfits) / (curve.means @ curve.means)))
    fit.remarks.append(
        f"K = {gain.value:.5f} ± {gain.error:.5f} levels for each electron, from "
        f"{len(curve.means)} exposures. The sensor saturates at {saturation / slope:.0f} e⁻."
    )
    black, last = float(dark[0].mean()), 2**bits - 1
    well = Estimate(1, gain.error / slope).scaled((last - black) / slope)
    fit.set("transfer", "linear")
    fit.set("adc.bits", bits)
    fit.set("adc.black_level", rounded(black / last, 4), f"{black:.1f} levels")
    fit.measured("noise.full_well", well, "e⁻, from black to the last level", 5)
    fit.set("noise.shot", 1.0, "physical")
    dark_variance = mean_of(dark[1][: max(len(pairs) // 5, 2)])
    if dark_variance.value < _LEAST_VARIANCE:
        fit.remarks.append("'noise.read' is left out: it is lost in the rounding.")
    else:
        fit.measured("noise.read", dark_variance.less(1 / 12).root().scaled(1 / slope), "e⁻")
    _fit_patterns(fit, [each for each in series if len(each.images) > 2], slope)
    fit.remarks.append("'noise.dark_current' is left out: the data set gives no temperature.")
    fit.panels.append(transfer_panel(curve, slope * curve.means, "levels"))


def _fit_patterns(fit: Fit, stacks: list[ImageSet], gain: float) -> None:
    pairs = _bright_and_dark(stacks)
    if not pairs or pairs[0][0].mean <= pairs[0][1].mean:
        fit.remarks.append("Fixed patterns are left out: there is no bright and dark stack.")
        return
    bright, dark = pairs[0]
    frames = min(len(each.images) for each in stacks)
    spread = math.sqrt(2 / bright.pixels)
    lit, unlit = (
        Estimate(max(each.spatial, 0), spread * (each.spatial + each.temporal / frames))
        for each in (bright, dark)
    )
    fit.measured("noise.prnu", lit.less(unlit.value).root().scaled(1 / (bright.mean - dark.mean)))
    fit.measured("noise.dsnu", unlit.root().scaled(1 / gain), "e⁻")


def _bright_and_dark(series: list[ImageSet]) -> list[tuple[_Moments, _Moments]]:
    """Return each bright series' moments with those of its dark, the shortest exposure first."""
    darks = {each.exposure_ns: _moments(each.images) for each in series if not each.is_bright}
    brights = [each for each in series if each.is_bright and each.exposure_ns in darks]
    brights.sort(key=lambda each: each.exposure_ns)
    return [(_moments(each.images), darks[each.exposure_ns]) for each in brights]


def _moments(paths: list[Path]) -> _Moments:
    sums, squares, mean = np.zeros(()), 0.0, 0.0
    for path in paths:
        image = read_image(path)
        if sums.ndim and image.shape != sums.shape:
            raise CalibrationError(f"{path} has another size than {paths[0]}.")
        mean += image.mean() / len(paths)
        image -= image.mean()
        sums, squares = sums + image, squares + np.mean(image**2)
    pattern = float(np.mean((sums / len(paths)) ** 2))
    temporal = (squares - len(paths) * pattern) / (len(paths) - 1)
    return _Moments(mean, temporal, pattern - temporal / len(paths), sums.size)

"""YUMA files: as published, as people save them, and broken."""

import re

import numpy as np
import pytest
from support import build
from support.gnss import drive

from sensor_noise_ros import degrader
from sensor_noise_ros.errors import SettingsError
from sensor_noise_ros.sensors.gnss.almanac import read_almanac
from sensor_noise_ros.sensors.gnss.models.orbits import NOMINAL

ORBITS = [orbit._replace(node=orbit.node % 6.283185307179586) for orbit in NOMINAL]
TEXT = "".join(
    f"""******** Week {orbit.week} almanac for PRN-{orbit.prn:02} ********
ID:                         {orbit.prn:02}
Health:                     000
Eccentricity:               0.0000000000E+000
Time of Applicability(s):  {orbit.seconds:.4f}
Orbital Inclination(rad):   {orbit.inclination!r}
Rate of Right Ascen(r/s):  {orbit.node_rate!r}
SQRT(A)  (m 1/2):           {orbit.root_axis!r}
Right Ascen at Week(rad):   {orbit.node!r}
Argument of Perigee(rad):   0.000000000
Mean Anom(rad):             {orbit.mean_anomaly!r}
Af0(s):                     0.0000000000E+000
Af1(s/s):                   0.0000000000E+000
week:                        {orbit.week}

"""
    for orbit in ORBITS
)


def saved(folder, content):
    path = folder / "almanac.alm"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return str(path)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        "\ufeff" + TEXT.partition("\n")[2].replace("\n", "\r\n"),
        TEXT.replace("\n\n", "\n").rstrip(),
        re.sub(" +", "\t", TEXT).upper(),
        TEXT.replace("at Week(rad)", "at TOA (rad)").replace("(m 1/2)", "(m^1/2)"),
        ("Weekly almanac: für Montag\n\n" + TEXT).encode("cp1252"),
    ],
    ids=["plain", "windows", "no blank lines", "tabs and capitals", "other labels", "title"],
)
def test_every_spelling_gives_the_same_orbits(tmp_path, content):
    assert list(read_almanac(saved(tmp_path, content))) == ORBITS


def test_an_unhealthy_satellite_is_left_out_whatever_its_orbit(tmp_path):
    text = TEXT.replace("000\nEccentricity:               0.0", "063\nEccentricity: 9.9", 1)
    assert list(read_almanac(saved(tmp_path, text))) == ORBITS[1:]


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "no YUMA almanac"),
        (TEXT.encode("utf-16"), "UTF-8"),
        (TEXT[:-100], "line 347 lacks 'week'"),
        (TEXT + TEXT, "satellite 1 a second time"),
        (TEXT.replace("345600.0", "345600,0"), "line 5 gives 'Time of Applicability' as '345600,"),
        (TEXT.replace("0.0000000000E+000", "nan", 1), "line 4 gives 'Eccentricity'"),
        (TEXT.replace("000\nEcc", "063\nEcc", 21), "it has 3"),
    ],
    ids=["empty", "utf-16", "cut", "doubled", "comma", "nan", "unhealthy"],
)
def test_a_bad_file_is_refused_with_the_reason(tmp_path, content, reason):
    with pytest.raises(SettingsError, match=f"'constellation.almanac' is .*{reason}"):
        degrader("gnss", {"constellation.almanac": saved(tmp_path, content)})


def test_a_missing_file_is_refused_live_and_a_good_one_is_read_once(tmp_path):
    params = {"model": "constellation", "constellation.almanac": saved(tmp_path, TEXT)}
    receiver = degrader("gnss", params)
    with pytest.raises(SettingsError, match="No such file"):
        receiver.update({"constellation.almanac": str(tmp_path / "absent")})
    (tmp_path / "almanac.alm").unlink()
    receiver.update({"severity": 2})
    assert receiver.process(build.fix(1))
    nominal = drive({"model": "constellation"}, [0, 5])
    np.testing.assert_allclose(drive(params, [0, 5]).errors, nominal.errors, atol=1e-6)

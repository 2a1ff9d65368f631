"""Orbits, DOP and the atmosphere against RTKLIB, and the street against plain geometry."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.build import shared_data

from sensor_noise_ros.sensors.gnss.almanac import Orbit, read_almanac
from sensor_noise_ros.sensors.gnss.models import signals, solution
from sensor_noise_ros.sensors.gnss.models.orbits import NOMINAL, WEEK, Satellites

PLACES = [(48, 11, 500), (0, 0, 0), (-33.9, 151.2, 40), (78, -179.99, 3000), (-89.9, 40, 2800)]


@pytest.fixture
def rtklib():
    return pytest.importorskip("pyrtklib")


@pytest.fixture(params=["nominal", "eccentric", "published"])
def orbits(request):
    if request.param == "published":
        return read_almanac(str(shared_data("gnss/almanac_yuma.txt")))
    if request.param == "eccentric":
        return [orbit._replace(eccentricity=0.2, perigee=orbit.prn) for orbit in NOMINAL]
    return NOMINAL


@pytest.fixture
def broadcast(rtklib):
    navigation = rtklib.nav_t()
    path = str(shared_data("gnss/brdc0010.22n"))
    assert rtklib.readrnx(path, 1, "", rtklib.obs_t(), navigation, rtklib.sta_t()) == 1
    return navigation


def doubles(rtklib, values):
    array = rtklib.Arr1Ddouble(len(values))
    for index, value in enumerate(values):
        array[index] = float(value)
    return array


def filled(rtklib, count, call):
    array = doubles(rtklib, [0] * count)
    call(array)
    return np.array([array[index] for index in range(count)])


def time_of(rtklib, gps_time):
    return rtklib.gpst2time(int(gps_time // WEEK), gps_time % WEEK)


def their_position(rtklib, orbit, gps_time):
    entry = rtklib.alm_t()
    entry.sat, entry.toas = 1, orbit.seconds
    entry.toa = rtklib.gpst2time(int(orbit.week), orbit.seconds)
    entry.A, entry.e, entry.i0 = orbit.root_axis**2, orbit.eccentricity, orbit.inclination
    entry.OMG0, entry.OMGd = orbit.node, orbit.node_rate
    entry.omg, entry.M0 = orbit.perigee, orbit.mean_anomaly
    time, clock = time_of(rtklib, gps_time), doubles(rtklib, [0])
    return filled(rtklib, 3, lambda out: rtklib.alm2pos(time, entry, out, clock))


def their_angles(rtklib, site, position):
    receiver = doubles(rtklib, filled(rtklib, 3, lambda out: rtklib.pos2ecef(site, out)))
    sight = filled(rtklib, 3, lambda out: rtklib.geodist(doubles(rtklib, position), receiver, out))
    return filled(rtklib, 2, lambda out: rtklib.satazel(site, doubles(rtklib, sight), out))


def test_positions_agree_with_rtklib(rtklib, orbits):
    satellites = Satellites(orbits)
    for time in satellites.epoch + np.array([-400_000, 0, 12_345.5, 3 * WEEK]):
        theirs = [their_position(rtklib, orbit, time) for orbit in orbits]
        np.testing.assert_allclose(satellites.positions(time).T, theirs, rtol=0, atol=1e-3)


@pytest.mark.parametrize("place", PLACES)
def test_dop_and_delays_agree_with_rtklib(rtklib, orbits, place):
    satellites, site = Satellites(orbits), doubles(rtklib, [*np.radians(place[:2]), place[2]])
    coefficients = doubles(rtklib, signals.ALPHA + signals.BETA)
    for time in satellites.epoch + np.arange(0, 86_400, 14_400):
        positions = [their_position(rtklib, orbit, time) for orbit in orbits]
        angles = np.array([their_angles(rtklib, site, position) for position in positions])
        seen = angles[:, 1] > np.radians(5)
        ours, angles = satellites.directions(time, place)[seen], angles[seen]

        dop = doubles(rtklib, [0] * 4)
        rtklib.dops(len(angles), doubles(rtklib, angles.ravel()), 0.0, dop)
        np.testing.assert_allclose(solution.dilution(ours), [dop[i] for i in range(4)], rtol=1e-6)

        then, pairs = time_of(rtklib, time), [doubles(rtklib, pair) for pair in angles]
        theirs = [rtklib.ionmodel(then, coefficients, site, pair) for pair in pairs]
        np.testing.assert_allclose(signals.ionosphere(ours, *place[:2], time), theirs, atol=1e-6)
        theirs = [rtklib.tropmodel(then, site, pair, signals.HUMIDITY) for pair in pairs]
        np.testing.assert_allclose(signals.troposphere(ours, *place[::2]), theirs, atol=1e-6)


def test_the_ionosphere_is_the_one_that_was_broadcast(broadcast):
    theirs = [broadcast.ion_gps[index] for index in range(8)]
    np.testing.assert_allclose(signals.ALPHA + signals.BETA, theirs)


def test_positions_agree_with_the_ephemeris_but_for_its_harmonics(rtklib, broadcast):
    assert broadcast.n > 100
    for index in range(broadcast.n):
        entry = broadcast.eph[index]
        elements = (entry.e, entry.toes, entry.i0, entry.OMGd, entry.A**0.5, entry.OMG0, entry.omg)
        satellites = Satellites([Orbit(entry.sat, 0, *elements, entry.M0, entry.week % 1024)])
        theirs, unused = doubles(rtklib, [0] * 3), doubles(rtklib, [0])
        rtklib.eph2pos(entry.toe, entry, theirs, unused, unused)
        ours = satellites.positions(entry.week * WEEK + entry.toes)[:, 0]
        angular = np.hypot(entry.cuc, entry.cus) + np.hypot(entry.cic, entry.cis)
        harmonics = np.hypot(entry.crc, entry.crs) + entry.A * (1 + entry.e) * angular
        assert np.linalg.norm(ours - [theirs[axis] for axis in range(3)]) < min(harmonics, 600)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.floats(-90, 90), st.floats(-180, 180), st.floats(0, 2e9))
def test_the_nominal_constellation_covers_the_earth(latitude, longitude, time):
    directions = Satellites(NOMINAL).directions(time, (latitude, longitude, 0))
    seen = directions[directions[:, 2] > np.sin(np.radians(5))]
    assert 4 <= len(seen) <= 12
    # Least squares gives back a displacement, whatever the receiver's clock adds.
    ranges = 7 - seen @ [1, -2, 3]
    np.testing.assert_allclose(solution.position_from_ranges(seen) @ ranges, [1, -2, 3], atol=1e-6)


@pytest.mark.parametrize("count", [0, 3, 6])
def test_satellites_at_one_elevation_give_no_solution(count):
    turns = np.arange(count)
    ring = np.column_stack([0.6 * np.cos(turns), 0.6 * np.sin(turns), np.full(count, 0.8)])
    assert solution.dilution(ring).pdop == np.inf


def test_a_street_passes_reflects_and_hides_by_elevation():
    # Walls 20 m high and 10 m to each side are cleared at slopes of 2, 2/3 and 2/5.
    elevations = np.arctan([2.1, 1.9, 0.7, 0.6, 0.41, 0.39])
    north = np.column_stack([0 * elevations, np.cos(elevations), np.sin(elevations)])
    reflections, detours = signals.street_paths(north, 0, 20, np.array([20.0, 20.0]))
    assert reflections.tolist() == [0, 1, 1, 2, 2, np.inf]
    images = np.outer([0, 1, 1, 2, 2, 0], [0, -20, 0])
    satellites = 2e7 * north
    np.testing.assert_allclose(
        detours, np.linalg.norm(satellites - images, axis=1) - 2e7, atol=1e-4
    )

    assert not signals.street_paths(north, np.pi / 2, 20, np.array([20.0, 20.0]))[0].any()
    assert not signals.street_paths(north, 0, 20, np.array([0.0, 20.0]))[0].any()
    assert np.isinf(signals.street_paths(north, 0, 20, np.array([20.0, 0.0]))[0][1:]).all()

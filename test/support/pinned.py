"""The cases whose outputs are pinned. Run as a module, it stores what they give now."""

import json
from pathlib import Path
from typing import NamedTuple

from support.fingerprint import digest, fingerprint
from support.inputs import KINDS, START, inputs, run
from support.parameters import declared, trials

STORED = Path(__file__).parents[1] / "pinned.json"
FATES = ("received", "degraded", "dropped", "joined", "malformed", "unaccompanied")
SCENARIOS = ("tunnel", "urban_canyon", "fog_bank", "downpour", "night_glare", "blocked_lidar")
SCENARIOS += ("knocked_camera", "gnss_spoofing", "lost_time_sync", "congested_network")
# Left out of "all": they would hide the other effects, or be refused beside them.
APART = ("preset", "enabled", "severity", "scenario", "time_zero", "content", "stop_after")
APART += ("stream.", "dropout.", "mount.", "companions.", "extrinsics.mode", "covariance.mode")
APART += ("source.axes", "source.field_of_view_deg", "colour.raw", "lens.k5", "lens.k6")
APART += ("scan.join", "scan.partial", "scan.distort", "rings.", "layout", "orientation.absent")
APART += ("constellation.max_pdop", "constellation.elevation_mask_deg", "rtk.corrections")
APART += ("lens.model", "lens.k4", "cone.", "signal.max_range", "signal.full_scale", "street.width")
# Left out of "all" too on an input that cannot take them.
_COLOURS = ("optics.chromatic_aberration", "scene.warmth", "colour.", "isp.")
UNFIT = {
    "camera": dict.fromkeys(("mono8", "mono16", "bayer_rggb8"), _COLOURS)
    | {"32FC3": ("isp.jpeg",)},
    "lidar": {"xyz": ("signal.", "beam.bloom", "noise.intensity"), "timed": ("scan.period",)},
    "radar": {"xyz": ("noise.velocity", "doppler.", "resolution.velocity", "target.amplitude")},
}


class Outcome(NamedTuple):
    """`fates` and `form` must be equal everywhere, `numbers` close, and `digest` on one machine."""

    fates: str
    form: str
    numbers: list
    digest: str


def outcome(kind, params, stream):
    deliveries, report, raised = run(kind, {"preset": "ideal"} | params, stream)
    fates = [f"{name} x{raised.count(name)}" for name in sorted(set(raised))]
    if report:
        counts = [*(getattr(report, fate) for fate in FATES), sum(report.left_out.values())]
        fates.insert(0, "/".join(map(str, counts)))
    return Outcome(" ".join(fates), *fingerprint(deliveries, stream), digest(deliveries))


def _each_parameter(kind):
    parameters, streams = declared(kind), inputs(kind)
    for name, (value, base, stream) in trials(kind).items():
        yield name, {name: value}, streams[stream]
        if base:
            yield f"{name} on its base", base | {name: value}, streams[stream]
        for choice in () if name == "preset" else parameters[name].choices:
            if choice not in (value, parameters[name].default):
                yield f"{name}={choice}", base | {name: choice}, streams[stream]


def _together(kind):
    parameters, streams = declared(kind), inputs(kind)
    plain, field = streams["plain"], {"preset": "field"}
    everything = {name: t.value for name, t in trials(kind).items() if not name.startswith(APART)}
    for name, stream in streams.items():
        yield f"typical, {name}", {"preset": "typical"}, stream
        yield f"field, {name}", field, stream
        yield f"all, {name}", everything, stream
        if unfit := UNFIT.get(kind, {}).get(name):
            fitting = {key: each for key, each in everything.items() if not key.startswith(unfit)}
            yield f"all that fit, {name}", fitting, stream
    for preset in parameters["preset"].choices:
        yield f"preset {preset}", {"preset": preset}, streams["plain"]
    if kind == "camera":
        yield "preset kinect_v1, depth", {"preset": "kinect_v1"}, streams["depth"]
    for name in ("stop_after", "condition", "layout", "model", "beam.returns", "extrinsics.mode"):
        for choice in parameters[name].choices if name in parameters else ():
            yield f"all, {name}={choice}", everything | {name: choice}, plain
    for severity in (0, 0.4):
        yield f"all, severity {severity}", everything | {"severity": severity}, plain
    for scenario in SCENARIOS:
        yield f"scenario {scenario}", field | {"scenario": scenario, "time_zero": START - 12}, plain
    changes = {
        "severity": {"severity": 2},
        "seed": {"seed": 5},
        "preset": {"preset": "ideal"},
        "freeze": {"stream.freeze": True},
        "clock": {"timing.clock_offset": -0.23},
        "refusal": {"severity": 2, "dropout.probability": 7},
        "all": everything,
    }
    for name, change in changes.items():
        yield f"live {name}", field, streams["long"].changed(change)


def cases(kind):
    """Return the (parameters, stream) of every case, by name."""
    found = [*_each_parameter(kind), *_together(kind)]
    named = {name: (params, stream) for name, params, stream in found}
    assert len(named) == len(found)
    return named


def outcomes(kind):
    return {name: outcome(kind, *case) for name, case in cases(kind).items()}


def stored(kind):
    return {name: Outcome(*row) for name, row in json.loads(STORED.read_text())[kind].items()}


def store():
    blocks = []
    for kind in KINDS:
        lines = (f"{json.dumps(name)}: {json.dumps(row)}" for name, row in outcomes(kind).items())
        blocks.append(f'"{kind}": {{\n' + ",\n".join(lines) + "\n}")
    STORED.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    store()

"""Every kind still gives what test/pinned.json holds. After a deliberate change: make pin.

Last bits depend on the processor and the libraries, so the bytes are compared only with
SENSOR_NOISE_EXACT=1, against a file that was made on the same machine.
"""

import os

import numpy as np
import pytest
from support import pinned
from support.fingerprint import TOLERANCE
from support.inputs import KINDS


def difference(before, now):
    if before is None or now is None:
        return "is new" if before is None else "is gone"
    if before.fates != now.fates:
        return f"fates were {before.fates}, and are {now.fates}"
    if before.form != now.form:
        return "roles, order, frames, statuses or layouts differ"
    if not np.allclose(before.numbers, now.numbers, rtol=0, atol=TOLERANCE):
        return f"fingerprint was {before.numbers}, and is {now.numbers}"
    if os.environ.get("SENSOR_NOISE_EXACT") == "1" and before.digest != now.digest:
        return "bytes differ"
    return ""


@pytest.mark.parametrize("kind", KINDS)
def test_the_output_is_as_stored(kind):
    before, now = pinned.stored(kind), pinned.outcomes(kind)
    found = {name: difference(before.get(name), now.get(name)) for name in before | now}
    lines = [f"{name}: {what}" for name, what in found.items() if what]
    if lines:
        heading = f"{len(lines)} of {len(found)} cases differ. If that is meant, run: make pin"
        pytest.fail("\n".join([heading, *lines]), pytrace=False)

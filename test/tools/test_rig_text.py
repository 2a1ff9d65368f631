import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from sensor_noise_ros.params.names import is_valid_name
from sensor_noise_ros.params.parameter_file import read_parameter_file
from sensor_noise_ros.tools.rig_text import Block, node_name, render

TEXT = st.text() | st.text("ynoNO.019ex-_/*:#'\" \n\r\x85\u2028\ufeff", max_size=6)
VALUES = TEXT | st.booleans() | st.integers(0, 2**63 - 1) | st.floats(allow_nan=False)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(TEXT, VALUES)
def test_any_text_stays_in_its_value_or_comment(tmp_path_factory, text, value):
    name = node_name(text)
    kept, omitted = Block(name, remarks=[text], warnings=[text]), Block(text, omitted=f"{text}.")
    for block in (kept, omitted):
        block.set("key", value, text)
    path = tmp_path_factory.getbasetemp() / "rig_text.yaml"
    path.write_text(render([kept, omitted], [text]), "utf-8")

    assert repr(yaml.safe_load(path.read_bytes())) == repr({name: {"ros__parameters": kept.values}})
    assert repr(read_parameter_file(path)[name].entries["key"].value) == repr(value)


@settings(derandomize=True, deadline=None)
@given(TEXT)
def test_node_names_are_valid_and_new(text):
    first = node_name(text)
    second = node_name(text, [first])
    assert first != second
    assert is_valid_name(f"/{first}/{second}")

"""Reading the links that people hand back."""

import pytest

from quadlab.base.links import read_link
from quadlab.base.params import InputError


@pytest.mark.parametrize(
    "text",
    [
        "altitude?kp=5&goal=overshoot_pct<5",
        "/altitude/?kp=5&goal=overshoot_pct%3C5#top",
        "localhost:8501/altitude?kp=5&goal=overshoot_pct%3C5",
        "https://example.org/course/quadlab/altitude?embed=true&kp=5&utm_source=mail&goal=overshoot_pct%3C5",
        "https://example.org/~/+/altitude?kp=5&embed_options=dark_theme&goal=overshoot_pct%3C5&fbclid=1",
        " <https://example.org/altitude?kp=5&amp;goal=overshoot_pct%3C5>\n",
    ],
)
def test_a_link_is_read_however_it_was_copied(text):
    assert read_link(text) == ("altitude", [("kp", "5"), ("goal", "overshoot_pct<5")])


def test_a_link_keeps_repeated_and_empty_values_and_may_name_no_page():
    assert read_link("https://example.org/?kp=1&kp=2&kd=") == ("", [("kp", "1"), ("kp", "2"), ("kd", "")])


@pytest.mark.parametrize(
    ("text", "cause"),
    [("http://[oops/altitude", "not a link"), ("arena?" + "a=1&" * 201, "200 keys"), ("a" * 70_000, "characters")],
    ids=["broken", "keys", "long"],
)
def test_what_cannot_be_a_link_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read_link(text)

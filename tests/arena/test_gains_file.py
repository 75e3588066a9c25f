import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from quadlab import InputError
from quadlab.labs.arena.params import ArenaParams
from quadlab.workflow.gains_file import read_gains, read_tune, write_gains
from quadlab.workflow.tune import Tune, with_tune
from tests.support import SAMPLES

TUNED = ArenaParams.build({"altitude_kp": 6.25, "roll_kd": 0.3, "controller": "lqr", "filters": "gyro:pt2:80"})
SAVED = write_gains(Tune.of(TUNED.settings()))


def edited(**changes):
    return json.dumps(json.loads(SAVED) | changes)


def test_the_file_holds_what_it_promises():
    saved = json.loads(SAVED)
    assert (saved["format"], saved["version"], saved["vehicle"]["id"]) == ("quadlab-gains", 1, "arena")
    assert saved["gains"]["altitude_kp"] == 6.25
    assert saved["units"].keys() == saved["gains"].keys()
    assert saved["margins"]["roll"]["phase_margin_deg"] > 30
    assert ArenaParams.build(dict(parse_qsl(urlsplit(saved["link"]).query))) == TUNED
    assert saved.keys() - json.loads(write_gains(Tune.of(TUNED.settings()), credit=False)).keys() == {"credit"}


def test_an_unstable_tune_is_still_strict_json():
    saved = write_gains(Tune.of({"roll_kp": 5000, "yaw_kd": 100, "altitude_kp": 0}))
    assert not json.loads(saved, parse_constant=pytest.fail)["margins"]["roll"]["stable"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_it_restores_the_tune_however_it_was_saved_and_keeps_the_flight(encoding):
    tune = read_tune(SAVED.replace("\n", "\r\n").encode(encoding))
    restored = ArenaParams.build(with_tune({"target_x": 5, "yaw_kp": 1}, tune))
    assert restored.settings() == TUNED.settings() | {"target_x": 5}


def test_a_version_1_file_opens_whole():
    saved = (SAMPLES / "pid-gains-v1.json").read_bytes()
    restored, content = ArenaParams.build(read_gains(saved)).as_json(), json.loads(saved)
    assert len(content["gains"]) == 17
    assert (content["gains"] | content["settings"] | {"vehicle": "arena"}).items() <= restored.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\x89PNG\0\0\x01\x02\0", "binary"),
        (b" " * 1_000_001, "larger than"),
        ("[" * 100_000, "nested"),
        ('{"a": ' + "9" * 5000 + "}", "too long"),
        ('{"a": 1, "a": 2}', "twice"),
        (SAVED[:200], "not valid JSON"),
        ("[]", "not a quadlab-gains file"),
        (edited(version=2), "version is '2'"),
        (edited(gains=[]), '"gains"'),
        (edited(gains={"altitude_pk": 1}), "did you mean altitude_k"),
        (edited(gains={"roll_kp": float("nan")}), "roll_kp: 'nan' is not a number"),
        (edited(gains={"roll_kp": 10**400}), "roll_kp: .* is outside"),
        (edited(gains={"roll_kp": True}), "roll_kp"),
        (edited(settings={"worlds": 9}), "unknown setting"),
        (edited(vehicle={"id": 3}), "vehicle"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_file_gets_its_cause_named(content, cause):
    with pytest.raises(InputError, match=cause):
        read_gains(content)

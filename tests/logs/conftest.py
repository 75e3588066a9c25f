from functools import cache

import pytest

from tests.logs import writers
from tests.logs.plant import LIFTER, RACER, fly


@cache
def good_log(firmware):
    if firmware == "betaflight":
        return writers.blackbox(fly(RACER))
    return (writers.ulog if firmware == "px4" else writers.dataflash)(fly(LIFTER, duration_s=90))


@pytest.fixture
def log_file(tmp_path):
    """Saves a log's bytes, or a good log of the firmware that is named, and returns the path."""

    def save(data):
        path = tmp_path / "flight.log"
        path.write_bytes(good_log(data) if isinstance(data, str) else data)
        return path

    return save

"""A good log of each firmware, flown once."""

from functools import cache

from tests.logs import writers
from tests.logs.plant import LIFTER, RACER, fly


@cache
def good_log(firmware):
    if firmware == "betaflight":
        return writers.blackbox(fly(RACER))
    return (writers.ulog if firmware == "px4" else writers.dataflash)(fly(LIFTER, duration_s=90))

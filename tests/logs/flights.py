"""A good log of each firmware, flown once, and ULogs that hold no flight."""

import io
import json
import re
import struct
from functools import cache

from tests.logs import writers
from tests.logs.plant import LIFTER, RACER, fly


@cache
def good_log(firmware):
    if firmware == "betaflight":
        return writers.blackbox(fly(RACER))
    return (writers.ulog if firmware == "px4" else writers.dataflash)(fly(LIFTER, duration_s=90))


def upload(data, name="mine.bbl"):
    """The session's state just after the log page has been given a file."""
    return {"_log_waiting": [(name, io.BytesIO(data))]}


def settings_in(text):
    """What a file for any firmware sets."""
    pairs = re.findall(r"^(?:set |\d+\t1\t)?(\w+)(?: = |,|\t)([\w.]+)", text, re.M)
    return {name: value if value.isalpha() else json.loads(value) for name, value in pairs}


def bloated_ulogs(size):
    """Each repeats one kind of message that pyulog keeps as objects, which take many times the file's bytes."""

    def message(kind, body):
        return struct.pack("<HB", len(body), ord(kind)) + body

    def named(number, value):
        key = b"int32_t n%07d" % number
        return bytes([len(key)]) + key + value

    topic = b"vehicle_land_detected"
    start = b"ULog\x01\x12\x35\x01" + bytes(8) + message("F", topic + b":uint64_t timestamp;uint8_t[4900] x;")
    data_begins = message("A", bytes(3) + topic)
    kinds = {
        "subscriptions": (b"", lambda n: message("A", struct.pack("<BH", 0, n % 65536) + topic)),
        "formats": (b"", lambda n: message("F", b"f%07d:" % n + b"bool x;" * 50)),
        "parameters": (b"", lambda n: message("P", named(n, bytes(4)))),
        "dropouts": (data_begins, lambda n: message("O", bytes(2))),
        "texts": (data_begins, lambda n: message("L", b"6" + bytes(8) + b"hi")),
        "tagged texts": (data_begins, lambda n: message("C", b"6" + struct.pack("<H", n % 65536) + bytes(8) + b"hi")),
        "lists": (data_begins, lambda n: message("M", b"\0" + named(n, bytes(4)))),
        "defaults": (data_begins, lambda n: message("Q", b"\xff" + named(n, bytes(4)))),
    }
    return {name: start + lead + b"".join(map(one, range(size // len(one(0))))) for name, (lead, one) in kinds.items()}

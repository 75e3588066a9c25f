"""Reads logs that have been damaged at random. `python -m tests.logs.damage COUNT [LOG ...]` tries each COUNT times.

Set NUMBA_BOUNDSCHECK=1, with an empty NUMBA_CACHE_DIR, to have the compiled decoders check every index.
"""

import io
import json
import re
import sys
from pathlib import Path

import numpy as np

from quadlab import InputError
from quadlab.charts.log_document import report_html
from quadlab.reports.flights import Flights, measure_file
from quadlab.reports.next_step import step_after
from tests.logs import writers
from tests.logs.plant import LIFTER, RACER, fly


def damaged(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 12)):
        # Half of the damage is in the header, where a byte does the most harm.
        at, size = (
            rng.integers(min(len(data), 2500 if rng.random() < 0.5 else len(data)) + 1),
            int(3 ** rng.uniform(0, 7)),
        )
        match rng.integers(8):
            case 0:
                del data[at : at + size]
            case 1:
                data[at:at] = rng.bytes(size)
            case 2:
                data[at : at + size] = bytes([rng.choice(list(b"\x00\xff\x80IPSEGH\xa3"))]) * size
            case 3 if at > 2500:
                del data[at:]
            case 4:
                data[at:at] = data[(start := rng.integers(len(data) + 1)) : start + size]
            case 5 if number := re.compile(rb"\d+").search(data, at):
                data[slice(*number.span())] = rng.choice([b"0", b"7", b"8", b"-1", b"255", b"9999999999"])
            case _:
                data[at : at + 1] = rng.bytes(1)
    return bytes(data)


def main(count, *paths):
    racer, lifter = fly(RACER, duration_s=8), fly(LIFTER, duration_s=8)
    logs = [Path(path).read_bytes() for path in paths] or [
        writers.blackbox(racer, 4),
        writers.ulog(lifter, 4),
        writers.dataflash(lifter, 4),
    ]
    results = messages = 0
    for seed in range(int(count)):
        for place, data in enumerate(logs):
            try:
                flights = Flights((measure_file(io.BytesIO(damaged(data, np.random.default_rng([seed, place]))), "a"),))
                json.dumps(flights.as_json(), allow_nan=False)
                report_html(flights, step_after(flights.report, "smooth", False))
                results += 1
            except InputError:
                messages += 1
            except Exception as error:
                error.add_note(f"seed {seed}, log {place}")
                raise
    print(results, messages)


if __name__ == "__main__":
    main(*sys.argv[1:])

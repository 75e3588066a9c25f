"""How time and memory grow with the number of worlds, from the command line."""

import subprocess
import sys
import time

import psutil

from benchmarks.report import report


def measure(*arguments):
    """The command's seconds and peak megabytes: the least of three runs."""
    runs = []
    for _ in range(3):
        command = [sys.executable, "-m", "quadlab", *arguments]
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.005)
        assert process.returncode == 0
        runs.append((time.perf_counter() - start, peak / 1e6))
    return tuple(map(min, zip(*runs, strict=True)))


def main():
    (few_s, few_mb), (some_s, _), (many_s, many_mb) = (
        measure("run", "arena", "--set", f"worlds={count}") for count in (1000, 5500, 10_000)
    )
    report("1,000 worlds, start-up included", few_s, "s")
    report("10,000 worlds, start-up included", many_s, "s")
    report("time of the second 4,500 extra worlds ÷ the first", (many_s - some_s) / (some_s - few_s), "×", at_most=1.25)
    report("peak memory at 1,000 worlds", few_mb, "MB")
    report("peak memory at 10,000 ÷ at 1,000", many_mb / few_mb, "×", at_most=1.05)

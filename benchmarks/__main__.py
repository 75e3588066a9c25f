import os
import platform
import subprocess
import sys
from importlib import import_module

from benchmarks.report import missed

SECTIONS = ("kernel", "worlds", "sweeps", "browser", "dragging", "load", "hosting", "logs", "tuner", "fleet", "kits")

names = sys.argv[1:] or SECTIONS
if len(names) > 1:  # Each in a process of its own, so that what one has loaded cannot slow the next.
    print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores", flush=True)
    sys.exit(max(subprocess.call([sys.executable, "-m", "benchmarks", name]) for name in names))
section = import_module(f"benchmarks.{names[0]}")
print(f"\n{names[0]}: {section.__doc__.splitlines()[0]}", flush=True)
section.main()
sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)

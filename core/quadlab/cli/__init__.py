"""The `quadlab` command. A subcommand's module is imported only when it is used, so `--help` is instant."""

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version

from quadlab.base.params import InputError, unknown

# Each has a module of its name (`import` has import_) with a main(arguments).
COMMANDS = {
    "serve": "start the site (the default); options go to `streamlit run`",
    "run": "run a lab and print its metrics",
    "sweep": "run a lab over a grid of settings, and write the metrics as CSV",
    "assign": "make an assignment's link, and see who can solve it",
    "grade": "grade the links that a class has handed in",
    "kit": "price and check a build, and predict how it flies",
    "tune": "find all the gains for a vehicle",
    "export": "write gains for Betaflight, PX4 or ArduPilot",
    "import": "read a flight controller's settings and check them",
    "log": "measure a craft from its flight log",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    # Our matrices are small: handing them to BLAS threads takes longer than multiplying them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.stderr = sys.stderr or io.StringIO()  # With none, `print` would mix the warnings into the output.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A terminal that lacks a Greek letter is no reason to stop.
    try:
        if sys.stdout is None:
            raise InputError("cannot write to standard output: it is closed")
        try:
            _dispatch(arguments)
        finally:  # also when argparse exits after printing help
            sys.stdout.flush()
    except InputError as error:
        return _fail(error)
    except OSError as error:  # Files raise InputError, so this is the output.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python would try again on its way out.
        if not isinstance(error, BrokenPipeError):  # There the reader, such as `head`, has had enough.
            return _fail(f"cannot write to standard output: {error.strerror}")
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(reason: object) -> int:
    with suppress(OSError):
        print(f"quadlab: {reason}", file=sys.stderr)
    return 2


def _dispatch(arguments: list[str]) -> None:
    first = arguments[0] if arguments else "serve"
    if first in ("-h", "--help", "help"):
        print("usage: quadlab [COMMAND] [--help]\n\nLearn quadrotor control by playing with it.\n\ncommands:")
        print("\n".join(f"  {name:8}{purpose}" for name, purpose in COMMANDS.items()))
    elif first == "--version":
        print(f"quadlab {version('quadlab')}")
    elif first.startswith("--"):
        _dispatch(["serve", *arguments])
    elif first in COMMANDS:
        import_module(f"{__name__}.{first}{'_' if first == 'import' else ''}").main(arguments[1:])
    else:
        raise unknown("command", first, COMMANDS)

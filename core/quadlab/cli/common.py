"""What the subcommands share: argument parsing, `--set`, and printing."""

import argparse
import json
import sys
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

from quadlab.base import files, progress
from quadlab.base.params import InputError, Params, quoted
from quadlab.craft.codec import vehicle_argument


class Parser(argparse.ArgumentParser):
    """Reports a mistake in one line. Flags cannot be abbreviated, so that a new one never breaks a script."""

    def __init__(self, command: str, description: str, **more: Any) -> None:
        super().__init__(
            f"quadlab {command}",
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
            **more,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{' '.join(message.split())} (see {self.prog} --help)")

    def print_help(self, file: Any = None) -> None:
        print(self.format_help(), end="", file=file)  # argparse's own would hide a failure to write.

    def add_set(self, metavar: str, help: str) -> None:
        self.add_argument("--set", action="append", default=[], metavar=metavar, help=f"{help}; may be repeated")

    def add_presets(self) -> None:
        self.add_argument(
            "--preset", action="append", default=[], metavar="P", help="start from a preset; may be repeated"
        )

    def add_first_flight(self) -> None:
        help = "for a new craft: no gain above stock but ArduPilot's yaw P, and on ArduPilot the filters and limits "
        help += "for its props and pack"
        self.add_argument("--first-flight", action="store_true", help=help)

    def add_json_or_csv(self, csv_holds: str) -> None:
        output = self.add_mutually_exclusive_group()
        output.add_argument("--json", action="store_true", help="print JSON")
        output.add_argument("--csv", metavar="FILE", help=f"write {csv_holds} to a file, or with - to standard output")


def assignments(written: Iterable[str], kind: type[Params]) -> dict[str, str]:
    """The names and values of `--set`. The last value of a name counts, and any before it get a warning."""
    pairs = []
    for pair in written:
        name, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set takes name=value, and {quoted(pair)} has no =")
        pairs.append((name.strip().lower(), value))
    print_warnings(kind.repeats(pairs))
    return dict(pairs)


def lab_settings(written: Iterable[str], kind: type[Params]) -> dict[str, str]:
    """A lab's `--set`, in which a vehicle may also be a file."""
    settings = assignments(written, kind)
    if "vehicle" in settings and "vehicle" in kind.declared():
        settings["vehicle"] = vehicle_argument(settings["vehicle"])
    return settings


def print_warnings(warnings: Iterable[str], notes: Container[str] = ()) -> None:
    """Those that are only `notes` are called so, or they would drown the others."""
    for warning in warnings:
        print(f"{'note' if warning in notes else 'warning'}: {warning}", file=sys.stderr)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2, allow_nan=False))


def write_output(path: str, content: str) -> None:
    if path == "-":
        sys.stdout.write(content)
    else:
        files.write_text(path, content)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show long work's progress on standard error, if a person is watching it."""

    def draw(fraction: float, doing: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\033[K[{'#' * round(20 * fraction):20}] {doing}", end="", file=sys.stderr, flush=True)

    try:
        with progress.watched_by(draw):
            yield
    finally:
        if sys.stderr.isatty():
            print("\r\033[K", end="", file=sys.stderr)

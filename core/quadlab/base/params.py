"""Declare, parse, check and describe parameters.

A parameter is declared once, as a field of a frozen dataclass. Its widget, URL key, `--set` name, validation, help
and reference entry all come from that declaration.
"""

import difflib
import math
import numbers
import re
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, field, fields, make_dataclass, replace
from typing import Any, Self
from urllib.parse import urlencode
from weakref import WeakKeyDictionary

Settings = Mapping[str, Any]  # parameters' values by name
Pairs = list[tuple[str, str]]

DERIVED: Any = object()  # The default follows from other parameters; see `Params.derived`.
MOST_TIMES = 20
LONGEST_VALUE = 8000  # characters. A whole kit fits.
# No digit can match in two ways, so a long run of them is refused in linear time.
DECIMAL = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.ASCII | re.IGNORECASE)
_DECLARED: WeakKeyDictionary[type, dict[str, "Param"]] = WeakKeyDictionary()  # Classes from `params_from` come and go.
_SWITCH_WORDS = dict.fromkeys(("true", "1", "on", "yes"), True) | dict.fromkeys(("false", "0", "off", "no"), False)


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line and names the cause."""

    def __init__(self, message: str, names: Iterable[str] = (), instead: Mapping[str, Any] | None = None) -> None:
        super().__init__(message)
        self.instead = instead  # harmless changes that would mend it, if there are any
        self.names = tuple(names)  # the parameters to blame, likeliest first


def only(settings: Settings, names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in names}


def without(settings: Settings, names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in names}


def quoted(value: object) -> str:
    """A user's value, short and on one line, for a message."""
    try:
        shown = value if isinstance(value, str) else str(value)
    except ValueError:  # Python refuses to print an integer of thousands of digits.
        shown = "a huge number"
    return repr(shown if len(shown) <= 40 else shown[:40] + "…")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that does not exist, with the nearest one that does."""
    known = list(known)
    typed = quoted(name).strip("'").lower()
    near = difflib.get_close_matches(typed, known, n=1, cutoff=0.6) or [one for one in known if typed and typed in one]
    if near:
        return InputError(f"unknown {kind} {quoted(name)}; did you mean {near[0]}?")
    return InputError(
        f"unknown {kind} {quoted(name)}" + (f"; choose from {', '.join(known)}" if len(known) <= 12 else "")
    )


@dataclass(frozen=True, kw_only=True)
class Param:
    default: Any
    label: str
    help: str
    unit: str = ""
    name: str = ""

    @property
    def title(self) -> str:
        """The label with its unit."""
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def parse(self, raw: object) -> Any:
        """The checked value, from text or from a Python value."""
        try:
            if isinstance(raw, str) and len(raw) > LONGEST_VALUE:
                raise ValueError(f"it is longer than {LONGEST_VALUE:,} characters")
            return self._read(raw.strip() if isinstance(raw, str) else raw)
        except ValueError as error:
            raise InputError(f"{self.name}: {error}", [self.name]) from None

    def _read(self, raw: object) -> Any:
        raise NotImplementedError

    def as_typed(self, raw: Any) -> Any:
        """What was typed into its box, made ready for `parse`."""
        return raw

    def as_text(self, value: Any) -> str:
        """The value as a URL or `--set` would hold it."""
        return str(value)

    def as_json(self, value: Any) -> Any:
        return value

    def pairs_in(self, written: str) -> Pairs:
        """The names and values inside a value that is itself a list of settings."""
        return []

    @property
    def allowed(self) -> str:
        raise NotImplementedError


def _read_number(raw: object, low: float, high: float, unit: str) -> float:
    if isinstance(raw, str) and DECIMAL.fullmatch(bare := raw.removesuffix(unit).rstrip()):
        raw = float(bare)
    if isinstance(raw, bool) or not isinstance(raw, numbers.Real) or raw != raw:
        hint = " (write decimals with a point)" if isinstance(raw, str) and re.fullmatch(r"-?\d+,\d+", raw) else ""
        raise ValueError(f"{quoted(raw)} is not a number{hint}")
    value: Any = raw
    if not low <= value <= high:
        shown = _number_text(value) if isinstance(value, float) else quoted(value).strip("'")
        raise ValueError(f"{shown} is outside {_number_text(low)} to {_number_text(high)} {unit}".rstrip())
    return float(value) + 0.0  # no negative zero


def with_point(typed: str) -> str:
    """Text whose number has a decimal point and no thousands marks, whichever country's way it was typed in.

    Raises ValueError if it can be read two ways. Text that is written in no known way comes back as it is.
    """
    if not (found := re.fullmatch(r"([+-]?)([\d.,' ]*\d)(\D*)", " ".join(typed.split()), re.ASCII)):
        return typed
    sign, digits, unit = found.groups()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", digits):
        raise two_readings(digits)
    for point, marks in ((".", ",' "), (",", ".' ")):
        whole, _, fraction = digits.partition(point)
        if re.fullmatch(rf"\d*|[1-9]\d{{0,2}}([{marks}]\d{{3}})+", whole) and re.fullmatch(r"\d*", fraction):
            return sign + re.sub(r"\D", "", whole) + f".{fraction}" * bool(fraction) + unit
    return typed


def with_point_if_clear(typed: str) -> str:
    """The same, except that a number with two readings stays as it is, to be refused when it is read."""
    try:
        return with_point(typed)
    except ValueError:
        return typed


def two_readings(digits: str) -> ValueError:
    """The error for a number such as 1,250, whose one mark may stand for thousands or for decimals."""
    whole, fraction = re.split("[.,]", digits)
    small = f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return ValueError(f"{quoted(digits)} could mean {whole}{fraction} or {small}; write the one that you mean")


def _number_text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True, kw_only=True)
class Number(Param):
    low: float
    high: float
    whole: bool = False
    step: float | None = None  # of its slider
    slider: tuple[float, float] | None = None  # the useful part of the range, if not all of it
    log: bool = False  # give the slider equal room for each decade
    commas: bool = False  # also read a decimal comma, and thousands marks

    def _read(self, raw: object) -> float:
        raw = with_point(raw) if self.commas and isinstance(raw, str) else raw
        value = _read_number(raw, self.low, self.high, self.unit)
        if self.whole and value != math.floor(value):
            raise ValueError(f"{value:g} is not a whole number")
        return int(value) if self.whole else value

    def as_typed(self, raw: Any) -> Any:
        return with_point_if_clear(raw) if isinstance(raw, str) and not self.commas else raw

    def as_text(self, value: float) -> str:
        return _number_text(value)

    @property
    def allowed(self) -> str:
        return f"{_number_text(self.low)} to {_number_text(self.high)}"


@dataclass(frozen=True, kw_only=True)
class Span(Param):
    """A lowest and a highest value."""

    low: float
    high: float
    step: float | None = None
    slider: tuple[float, float] | None = None

    def _read(self, raw: object) -> tuple[float, float]:
        ends = list_items(raw)
        if len(ends) != 2:
            raise ValueError(f"{quoted(raw)} is not two numbers, written as lowest,highest")
        lowest, highest = (_read_number(end, self.low, self.high, self.unit) for end in ends)
        if lowest > highest:
            raise ValueError(f"the lowest value, {lowest:g}, is above the highest, {highest:g}")
        return lowest, highest

    def as_text(self, value: tuple[float, float]) -> str:
        return ",".join(map(_number_text, value))

    def as_json(self, value: tuple[float, float]) -> list[float]:
        return list(value)

    @property
    def allowed(self) -> str:
        return f"lowest,highest within {_number_text(self.low)} to {_number_text(self.high)}"


def list_items(raw: object, separator: str = ",") -> list[Any]:
    """The items of a list, given as text or as any Python sequence. "none" is empty, and a lone value is one item."""
    if isinstance(raw, str):
        return [] if raw.lower() in ("", "none") else [item.strip() for item in raw.split(separator)]
    plain = raw.tolist() if hasattr(raw, "tolist") else raw  # a NumPy array or a pandas series
    return list(plain) if isinstance(plain, list | tuple) else [] if plain is None else [plain]


@dataclass(frozen=True, kw_only=True)
class Switch(Param):
    def _read(self, raw: object) -> bool:
        word = quoted(raw).strip("'").lower()
        if word not in _SWITCH_WORDS:
            raise ValueError(f"{quoted(raw)} is neither true nor false")
        return _SWITCH_WORDS[word]

    def as_text(self, value: bool) -> str:
        return str(value).lower()

    @property
    def allowed(self) -> str:
        return "true, false"


@dataclass(frozen=True, kw_only=True)
class Choice(Param):
    options: Mapping[str, str]  # public name → label

    def _read(self, raw: object) -> str:
        name = str(raw).lower()
        if name not in self.options:
            raise ValueError(f"{quoted(raw)} is not one of {self.allowed}")
        return name

    @property
    def allowed(self) -> str:
        return ", ".join(self.options)


@dataclass(frozen=True, kw_only=True)
class Times(Param):
    """The moments at which something happens: none, one or several."""

    high: float

    def _read(self, raw: object) -> tuple[float, ...]:
        moments = list_items(raw)
        if len(moments) > MOST_TIMES:
            raise ValueError(f"at most {MOST_TIMES} times are allowed")
        return tuple(sorted(_read_number(moment, 0, self.high, self.unit) for moment in moments))

    def as_text(self, value: tuple[float, ...]) -> str:
        return ",".join(map(_number_text, value)) or "none"

    def as_json(self, value: tuple[float, ...]) -> float | list[float] | None:
        return list(value) if len(value) > 1 else value[0] if value else None

    @property
    def allowed(self) -> str:
        return f"none, or times from 0 to {self.high:g} joined by commas"


@dataclass(frozen=True, kw_only=True)
class TimedPoints(Param):
    """Places in order of time, written as t:x:y,t:x:y."""

    columns: Mapping[str, tuple[float, float]]  # each one's name and range, with the time first
    most: int = MOST_TIMES

    def _read(self, raw: object) -> tuple[tuple[float, ...], ...]:
        rows = list_items(raw)
        if len(rows) > self.most:
            raise ValueError(f"at most {self.most} points are allowed")
        return tuple(sorted(map(self._read_row, rows), key=lambda row: row[0]))

    def _read_row(self, row: object) -> tuple[float, ...]:
        cells = list_items(row, ":")
        written = quoted(":".join(quoted(cell).strip("'").removesuffix(".0") for cell in cells))
        if len(cells) != len(self.columns):
            raise ValueError(f"{written} is not written as {':'.join(self.columns)}")
        values: list[float] = []
        for cell, (name, ends) in zip(cells, self.columns.items(), strict=True):
            try:
                values.append(_read_number(cell, *ends, "m" if values else "s"))
            except ValueError as error:
                raise ValueError(f"in {written}, {name}: {error}") from None
        return tuple(values)

    def as_text(self, value: Iterable[Iterable[float]]) -> str:
        return ",".join(":".join(map(_number_text, row)) for row in value) or "none"

    def as_json(self, value: Iterable[Iterable[float]]) -> str:
        return self.as_text(value)

    @property
    def allowed(self) -> str:
        return f"none, or {':'.join(self.columns)} joined by commas"


@dataclass(frozen=True, kw_only=True)
class TimedItem(Param):
    """A moment and the number of the thing that it concerns, written as t:3. It may be none."""

    high: float
    item: str
    most: int

    def _read(self, raw: object) -> tuple[float, int] | tuple[()]:
        cells = list_items(raw, ":")
        if not cells:
            return ()
        if len(cells) != 2:
            raise ValueError(f"{quoted(raw)} is not written as t:{self.item}, such as 2.5:1")
        try:
            item = Number(default=1, low=1, high=self.most, whole=True, label="", help="")._read(cells[1])
        except ValueError as error:
            raise ValueError(f"the {self.item}: {error}") from None
        return _read_number(cells[0], 0, self.high, "s"), int(item)

    def as_text(self, value: Iterable[float]) -> str:
        return ":".join(map(_number_text, value)) or "none"

    def as_json(self, value: tuple[float, ...]) -> str | None:
        return self.as_text(value) if value else None

    @property
    def allowed(self) -> str:
        return f"none, or t:{self.item}"


@dataclass(frozen=True, kw_only=True)
class Text(Param):
    check: Callable[[str], str]  # returns the standard spelling, or raises ValueError
    form: str
    longest: int = LONGEST_VALUE
    split: Callable[[str], Pairs] = lambda written: []

    def pairs_in(self, written: str) -> Pairs:
        return self.split(written)

    def _read(self, raw: object) -> str:
        if not isinstance(raw, str):
            raise ValueError(f"{quoted(raw)} is not text")
        if len(raw) > self.longest:
            raise ValueError(f"it is longer than {self.longest} characters")
        return self.check(raw)

    @property
    def allowed(self) -> str:
        return self.form


def _field(param: Param) -> Any:
    return field(metadata={"param": param})


def number(default: float, low: float, high: float, label: str, help: str, **more: Any) -> float:
    """Declare a real-valued parameter. `more` takes unit, step, slider, log and commas."""
    default = default if default is DERIVED else float(default)
    return _field(Number(default=default, low=low, high=high, label=label, help=help, **more))


def integer(default: int, low: int, high: int, label: str, help: str, **more: Any) -> int:
    return _field(Number(default=default, low=low, high=high, label=label, help=help, whole=True, **more))


def span(default: tuple[float, float], low: float, high: float, label: str, help: str, **more: Any) -> Any:
    return _field(Span(default=default, low=low, high=high, label=label, help=help, **more))


def switch(default: bool, label: str, help: str) -> bool:
    return _field(Switch(default=default, label=label, help=help))


def choice(default: str, options: Mapping[str, str], label: str, help: str) -> str:
    return _field(Choice(default=default, options=options, label=label, help=help))


def times(high: float, label: str, help: str) -> tuple[float, ...]:
    return _field(Times(default=(), high=high, label=label, help=help, unit="s"))


def timed_points(default: Any, columns: Mapping[str, tuple[float, float]], label: str, help: str, **more: Any) -> Any:
    return _field(TimedPoints(default=default, columns=columns, label=label, help=help, **more))


def timed_item(high: float, item: str, most: int, label: str, help: str) -> Any:
    return _field(TimedItem(default=(), high=high, item=item, most=most, label=label, help=help, unit=f"s:{item}"))


def text(default: str, check: Callable[[str], str], form: str, label: str, help: str, **more: Any) -> str:
    return _field(Text(default=default, check=check, form=form, label=label, help=help, **more))


def after_the_end(moments: Mapping[str, Iterable[float]], duration: float) -> dict[str, str]:
    """For `Params.idle`: the parameters that time something for when the flight is over."""
    late = {name: [f"{time:g}" for time in all_times if time >= duration] for name, all_times in moments.items()}
    return {
        name: f"at {' and '.join(found)} s, since the flight ends at {duration:g} s"
        for name, found in late.items()
        if found
    }


def _repeats(pairs: Pairs, within: str = "") -> list[str]:
    last = dict(pairs)
    names = dict.fromkeys(name for name, value in pairs if value != last[name])
    return [f"{quoted(name)} is given more than once{within}, and only the last value counts" for name in names]


@dataclass(frozen=True, kw_only=True)
class Params:
    """The base of a set of parameters. An instance is complete, checked and hashable: make one with `build`."""

    @classmethod
    def declared(cls) -> dict[str, Param]:
        if (found := _DECLARED.get(cls)) is None:
            found = _DECLARED[cls] = {one.name: replace(one.metadata["param"], name=one.name) for one in fields(cls)}
        return found

    @classmethod
    def derived(cls, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """The defaults that were declared DERIVED. `values` holds the others, and whatever the user set."""
        return {}

    @classmethod
    def with_changes(cls, settings: Settings, changes: Settings) -> dict[str, Any]:
        """These settings after the user has changed some by hand."""
        return {**settings, **changes}

    def check(self) -> None:
        """Raise InputError if values that are each in range do not go together."""

    def idle(self) -> Mapping[str, str]:
        """The parameters that play no part in this run, each with the words that follow "… has no effect"."""
        return {}

    def reaches(self) -> Mapping[str, float]:
        """Where some sliders end, if that follows from other parameters."""
        return {}

    def idle_settings(self) -> dict[str, str]:
        """Those of the idle parameters that have been set."""
        idle = self.idle()
        return {name: idle[name] for name in self.settings() if name in idle}

    @classmethod
    def repeats(cls, pairs: Pairs) -> list[str]:
        """A warning for each name that is given two different values, here or inside one of the values."""
        declared, found = cls.declared(), _repeats(pairs)
        for name, value in dict(pairs).items():
            if name in declared and len(value) <= LONGEST_VALUE:
                found += _repeats(declared[name].pairs_in(value), f" in {name}")
        return found

    @classmethod
    def parse(cls, raw: Mapping[str, object]) -> dict[str, Any]:
        declared = cls.declared()
        for name in raw:
            if name not in declared:
                raise InputError(str(unknown("parameter", name, declared)), [name])
        return {name: declared[name].parse(value) for name, value in raw.items()}

    @classmethod
    def defaults(cls, settings: Mapping[str, Any]) -> dict[str, Any]:
        """What each parameter would be if it were not set, given these parsed settings."""
        fixed = {name: param.default for name, param in cls.declared().items() if param.default is not DERIVED}
        return {**fixed, **cls.derived({**fixed, **settings})}

    @classmethod
    def build(cls, raw: Mapping[str, object], check: Callable[[Any], None] = lambda params: None) -> Self:
        """Parse and check settings, and fill in the defaults.

        `check` may add stricter limits. It goes first, so that a message names the limit that counts.
        """
        settings = cls.parse(raw)
        params = cls(**{**cls.defaults(settings), **settings})
        check(params)
        params.check()
        return params

    @classmethod
    def salvage(
        cls, raw: Mapping[str, object], check: Callable[[Any], None] = lambda params: None
    ) -> tuple[dict[str, Any], list[str]]:
        """The settings that can be used together, and a message for each one that had to go."""
        kept = dict(raw)
        problems: list[str] = []
        while True:
            try:
                cls.build(kept, check)
                return cls.parse(kept), problems
            except InputError as error:
                problems.append(str(error))
                blamed = [name for name in error.names if name in kept]
                if not blamed:
                    return {}, problems
                del kept[blamed[0]]

    def settings(self) -> dict[str, Any]:
        """The values that differ from their defaults: all that a link needs."""
        values = vars(self)
        defaults = self.defaults(values)
        return {name: values[name] for name in self.declared() if values[name] != defaults[name]}

    def as_json(self) -> dict[str, Any]:
        return {name: param.as_json(getattr(self, name)) for name, param in self.declared().items()}

    @classmethod
    def as_texts(cls, settings: Mapping[str, Any]) -> dict[str, str]:
        return {name: param.as_text(settings[name]) for name, param in cls.declared().items() if name in settings}

    @classmethod
    def as_query(cls, settings: Mapping[str, Any]) -> str:
        return urlencode(cls.as_texts(settings), safe=",:")

    def query(self) -> str:
        return self.as_query(self.settings())


def params_from(declared: Iterable[Param]) -> type[Params]:
    """A set of parameters that is put together as the program runs."""
    members = [(param.name, Any, _field(param)) for param in declared]
    return make_dataclass("Chosen", members, bases=(Params,), frozen=True, kw_only=True)

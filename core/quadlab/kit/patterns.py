"""Whether two ways of writing a hole pattern, a shaft or a plug mean the same thing."""

import re
from typing import NamedTuple

_NUMBER = r"\d+(?:\.\d+)?"
_SCREW = re.compile(rf"(?:(?<![\d.x])[2-4] ?x ?)?(?<![a-wyz])m({_NUMBER})")  # as in M3, or 3xM1.4
_BOARD_NAMES = {30.0: 30.5, 25.0: 25.5}  # Shops round these two.


class _Pattern(NamedTuple):
    sizes_mm: tuple[float, ...]  # without repeats, so that 16x16 is 16
    screw: float | None


def _read(text: str) -> _Pattern:
    text = re.sub(r"(?<=\d),(?=\d)", ".", text.casefold().replace("×", "x")).replace("mm", " ")
    screw = _SCREW.search(text)
    sizes = {float(one) for one in re.findall(_NUMBER, _SCREW.sub(" ", text))}
    return _Pattern(tuple(sorted(sizes)), float(screw[1]) if screw else None)


def same(one: str, other: str) -> bool:
    """For names, such as those of plugs and radio links."""
    if one == other:
        return True
    first, second = (
        re.sub(r"[ -]|[gm]hz", "", text.casefold()).replace("×", "x").replace("expresslrs", "elrs")
        for text in (one, other)
    )
    return first == second


def same_holes(one: str, other: str, of_a_board: bool = False) -> bool:
    """A screw size counts only if both give one. Either may list several patterns, as in 16x16/19x19."""

    def patterns(text: str) -> list[_Pattern]:
        found = [_read(part) for part in re.split(r"/|&|\b(?:or|and)\b", text)]
        names = _BOARD_NAMES if of_a_board else {}
        return [one._replace(sizes_mm=tuple(names.get(mm, mm) for mm in one.sizes_mm)) for one in found if one.sizes_mm]

    return same(one, other) or any(
        ours.sizes_mm == theirs.sizes_mm and (ours.screw == theirs.screw or None in (ours.screw, theirs.screw))
        for ours in patterns(one)
        for theirs in patterns(other)
    )


def same_shaft(one: str, other: str) -> bool:
    """M5, 5 and 5 mm are all one shaft."""
    if same(one, other):
        return True
    ours, theirs = (found.sizes_mm or (found.screw,) for found in map(_read, (one, other)))
    return ours == theirs != (None,)

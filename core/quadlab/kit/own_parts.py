"""Turning what a visitor has typed into a part of their own."""

import re
from collections.abc import Mapping
from itertools import count
from typing import Any

from quadlab.base.params import InputError
from quadlab.kit.catalogue import Part, read_part
from quadlab.kit.kit import Kit
from quadlab.kit.specs import PROVENANCE, SPECS


def own_part(kit: Kit, slot: str, typed: Mapping[str, Any], editing: Part | None = None) -> Part:
    """A new part, or a corrected one with the id that it had.

    A part that is being edited shows all its specs, so one that is left empty goes. A part that is entered again under
    the same name keeps the specs that are left empty.
    """
    if not typed.get("name", "").strip():
        raise InputError("give the part a name")
    name = SPECS["name"].parse(typed["name"])
    if editing:
        unseen = {key: value for key, value in editing.as_json().items() if key in ("id", "slot", "maker", *PROVENANCE)}
        return read_part({**unseen, **typed})
    for part in kit.own_parts:
        if part.slot == slot and part.name.casefold() == name.casefold():
            return read_part({**part.as_json(), **typed})
    return read_part({"id": _free_id(kit, f"my {slot} {name}"), "slot": slot, **typed})


def _free_id(kit: Kit, words: str) -> str:
    stem = "-".join(re.findall(r"[a-z0-9]+", words.lower().encode("punycode").decode()))[:56]
    ids = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    return next(one for one in ids if one not in kit.known_parts())

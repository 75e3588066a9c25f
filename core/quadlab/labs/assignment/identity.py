"""A student's ID, which is the same however it was typed and however a spreadsheet saved it."""

import re
import unicodedata
from contextlib import suppress
from decimal import Decimal

from quadlab.base.params import InputError

LONGEST_ID = 100  # characters
_KEPT_AS_TEXT = re.compile(r"""="(.*)"|'(.*)""")  # two ways to stop a spreadsheet from reading a number
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,'])\d{3}(\1\d{3})*(?=(?!\1)[.,]0+$|$)")
_WHOLE = re.compile(r"(\d+)([.,]0+)?")
_POWER = re.compile(r"\d([.,]\d+)?e\+\d\d?")


def seed_of(typed: str) -> str:
    """The one spelling of an ID, which draws its plant. Changing it would change the plants of work that is handed in.

    Raises InputError if there is no ID, or a spreadsheet has rounded it.
    """
    if len(typed) > LONGEST_ID:
        raise InputError(f"an ID has at most {LONGEST_ID} characters")
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", typed).casefold())
    plain = "".join(map(_plain, folded))
    if wrapped := _KEPT_AS_TEXT.fullmatch(plain):
        plain = wrapped[1] or wrapped[2] or ""
    if not plain:
        raise InputError("the ID is empty")
    if _POWER.fullmatch(plain):
        number = Decimal(plain.replace(",", "."))
        if len(number.as_tuple().digits) <= number.adjusted():
            raise InputError("a spreadsheet has rounded this ID; format its column as text, and enter it again")
        plain = f"{number:f}"
    if grouped := _THOUSANDS.match(plain):
        plain = re.sub(r"\D", "", grouped[0])
    return str(int(whole[1])) if (whole := _WHOLE.fullmatch(plain)) else plain


def seed_or_none(typed: str) -> str | None:
    with suppress(InputError):
        return seed_of(typed)
    return None


def _plain(character: str) -> str:
    """Nothing for what cannot be seen, and one form for each digit, dash and apostrophe."""
    category = unicodedata.category(character)
    if category in ("Zs", "Zl", "Zp", "Cc", "Cf", "Cs"):
        return ""
    if category == "Nd":
        return str(unicodedata.decimal(character))
    return "-" if category == "Pd" or character == "−" else "'" if character in "‘’" else character

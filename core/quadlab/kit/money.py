"""Prices as people type them, and amounts in the visitor's currency. Every stored price is in US dollars."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from quadlab.base.params import InputError, Number, quoted

USD = "USD"
_DOLLAR_MARK = r"US ?\$|\$|USD"
_GROUPED = re.compile(r"[1-9]\d{0,2}([,' ]\d{3})+(\.\d*)?", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class Price(Number):
    """Dollars, with or without their sign and thousands marks."""

    def _read(self, raw: object) -> float:
        if isinstance(raw, str):
            raw = re.sub(rf"(?i)^({_DOLLAR_MARK}) ?| ?({_DOLLAR_MARK})$", "", " ".join(raw.split()))
            raw = re.sub("[,' ]", "", raw) if _GROUPED.fullmatch(raw) else raw
            if re.search("[€£¥]", raw):
                raise ValueError(f"{quoted(raw)} is in another currency")
        return super()._read(raw)


_AMOUNT = Price(name="price", default=None, label="", help="", low=0, high=1e12)


class Currency(NamedTuple):
    code: str = USD  # or a sign
    rate: float = 1.0  # units for one US dollar

    def of(self, usd: float) -> float:
        """To the hundredth."""
        return round(100 * usd * self.rate) / 100

    def show(self, amount: float | None, digits: int = 2) -> str:
        """An amount that is already in this currency."""
        if amount is None:
            return "–"
        number = f"{amount:,.{digits if self.rate < 100 else 0}f}"
        return f"{number} {self.code}" if self.sign.isalpha() else f"{self.sign}{number}"

    def show_usd(self, usd: float | None, digits: int = 2) -> str:
        return self.show(None if usd is None else self.of(usd), digits)

    @property
    def sign(self) -> str:
        return "$" if self.code == USD else self.code

    def usd_in(self, typed: str) -> float:
        """The dollars in an amount that was typed in this currency, or marked as US dollars."""
        own = re.escape(self.code) + ("" if self.code == USD else "|[€£¥]" if self.code.isalpha() else "")
        bare = re.sub(rf"(?i)^({own})|({own})$", "", typed.strip())
        if self.code != USD and "$" in bare and "US" not in bare.upper() and self.code.endswith(("D", "$")):
            raise InputError(f"{quoted(typed)} could be {self.code} or US dollars; leave the sign out, or write USD")
        in_dollars = re.search(f"(?i){_DOLLAR_MARK}", bare)
        return round(float(_AMOUNT.parse(bare)) / (1 if in_dollars else self.rate), 8)


def check_code(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z]{1,3}\$?|[$¢-¥\u20a0-\u20c0]|zł|Kč", text):
        raise ValueError(f"{quoted(text)} is not a code or a sign, such as EUR or €")
    return USD if text == "$" else text.upper() if len(text) == 3 else text

"""Building a kit."""

from copy import deepcopy
from functools import cached_property
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any

from quadlab.base.params import InputError, quoted

if TYPE_CHECKING:
    import pandas as pd


class KitReport:
    """A kit's bill, checks and figures. Each key of `quadlab kit --json` is an attribute, such as `total_usd`."""

    def __init__(self, content: dict[str, Any]) -> None:
        self._content = content
        vars(self).update(self.as_json())

    if TYPE_CHECKING:

        def __getattr__(self, key: str) -> Any: ...

    def as_json(self) -> dict[str, Any]:
        """All that `quadlab kit --json` prints."""
        return deepcopy(self._content)

    @cached_property
    def bill(self) -> "pd.DataFrame":
        """The bill of materials, a row for each line."""
        import pandas as pd

        return pd.DataFrame(self._content["lines"])

    def __repr__(self) -> str:
        return f"<quadlab kit {self.name}: {self.verdict}>"


def build_kit(build: str | PathLike[str], **settings: Any) -> KitReport:
    """Price and check a build or a saved kit file, changed by `settings` as by the command's `--set`."""
    from quadlab.workflow.kit_report import assess, open_kit

    kit, notes = open_kit(text_of(build, "a build"), settings)
    content = assess(kit).as_json()
    return KitReport(content | {"notes": [*notes, *content["notes"]]})


def text_of(given: object, role: str) -> str:
    """A name or a path as text."""
    if not isinstance(given, str | PathLike):
        raise InputError(f"{role} is given as text or as a path, and {quoted(given)} is neither")
    return fspath(given)

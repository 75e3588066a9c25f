"""What a pilot should do after a log: the numbers of the next step, or why there are none."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from quadlab.base.params import InputError
from quadlab.base.result import Verdict, texts
from quadlab.craft.craft import Craft
from quadlab.firmware.codes import Code
from quadlab.reports.log import LogReport
from quadlab.tuning.styles import COMPLAINTS
from quadlab.workflow.export import too_new
from quadlab.workflow.export_request import as_flown
from quadlab.workflow.step import next_step, numbers_to_type
from quadlab.workflow.tune import Origin, Tune


class NextStep(NamedTuple):
    title: str
    verdict: Verdict
    numbers: Sequence[Sequence[str]] = ()  # a header, and each setting that changes
    expected: Sequence[str] = ()  # what the next log should show
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    tune: Tune | None = None  # the one that flies these numbers

    @property
    def remarks(self) -> list[str]:
        return [*self.expected, *self.warnings, *self.notes]


def step_after(report: LogReport, style: str, motors_cool: bool, craft: Craft | None = None) -> NextStep:
    """`craft` is the report's own, unless its figures have been corrected since."""
    title = f"Next step: {style} ({COMPLAINTS[style].lower()})"
    try:
        craft = craft or report.craft()
    except InputError as error:
        why = str(error) if report.found.fits else "no axis is measured. Each has its reason, with what to do about it"
        return NextStep("Next step", Verdict("warn", f"There is no step to take, since {why}."))
    tune = replace(Tune.of({"motors_cool": motors_cool}, craft), origin=Origin.TO_BE_TUNED, style=style)
    if (plan := next_step(tune)) is None:
        assert craft.board
        return NextStep("Next step", Verdict("warn", f"There is no step to take, since {too_new(craft.board)}."))
    if plan.refusal:
        return NextStep(title, plan.verdict, warnings=texts(plan.cautions))
    expected = [one for one in plan.notes if one.code in (Code.EXPECTED, Code.NOISE_ALLOWED)]
    notes, warnings = texts(one for one in plan.notes if one not in expected), texts(plan.cautions)
    text = "Keep the settings as they are."
    if report.is_simulated:
        text = "This is the step that such a craft would get."
    elif plan.values:
        how = "Change these settings" if plan.release.is_written else "Save your diff all, type these settings in"
        text = f"{how}, hover low for 30 s and feel the motors. Then record another log."
    numbers = numbers_to_type(plan) if plan.values else []
    verdict = Verdict("warn" if warnings else "good", text)
    return NextStep(title, verdict, numbers, texts(expected), warnings, notes, as_flown(tune, plan))

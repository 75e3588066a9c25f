"""An assignment as one student meets it: a lab of the free settings, whose words give no drawn value away."""

from dataclasses import dataclass, replace

from quadlab.base.params import InputError, Params
from quadlab.base.result import Run, Verdict, listed
from quadlab.labs.explore import trouble_of
from quadlab.labs.goal import goal_text
from quadlab.labs.lab import Lab
from quadlab.labs.task import Task


@dataclass(frozen=True)
class Student:
    """Called with an answer, it flies that. Two for the same task and seed share their cached runs."""

    task: Task
    seed: str

    def lab(self, name: str) -> Lab:
        return replace(self.task.posed(name, self.seed), simulate=self)

    def check(self, answer: Params) -> None:
        """Raises InputError for an answer that cannot be flown. The lab's own message might quote a drawn value."""
        try:
            self.task.lab.params.build(self.task.settings(vars(answer), self.seed))
        except InputError as error:
            message = "these settings do not go together on your craft" if self.task.vary else str(error)
            raise InputError(message, [*error.names, *self.task.free]) from None

    def __call__(self, answer: Params) -> Run:
        """The answer's run. The lab's own verdict gives way to the goal's, since it quotes weights, lags and winds."""
        run = self.task.posed("", self.seed).simulate(answer)
        return replace(run, verdict=self._verdict(run), scene={**run.scene, "inAssignment": True})

    def _verdict(self, run: Run) -> Verdict:
        task = self.task
        if task.passes(run.metrics):
            return Verdict("good", "This meets the goal. Hand in your link.")
        if trouble := trouble_of(task.lab, run.metrics):
            return Verdict("bad", f"This run cannot pass: {trouble.label}.")
        missed = (goal_text((limit,), task.lab.metrics) for limit in task.goal if not limit.is_met(run.metrics))
        return Verdict("warn", f"Still to reach: {listed(missed)}.")

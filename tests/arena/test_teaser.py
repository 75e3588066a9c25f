"""The home page's words, against the flight's own track."""

from itertools import groupby

import numpy as np

from quadlab.labs.arena.teaser import TEASER


def test_the_words_tell_what_the_craft_does_and_come_in_order():
    answers = []
    for kd in np.arange(2, 61) / 10:
        run = TEASER.run({"kd": float(kd)})
        time, past = run.signals["time"], run.signals["x"] / run.signals["target_x"][-1] - 1
        answers.append(answer := run.verdict.text.partition(":")[0])
        assert {
            "Too little damping": past.max() > 0.2 and past[np.argmax(past > 0) :].min() < -0.05,
            "Nearly": past.max() > 0.05,
            "Just right": np.abs(past[time >= 2.5]).max() <= 0.05 and past.max() <= 0.05,
            "Too much damping": past.max() <= 0 and past[time <= 2.5].max() < -0.05,
        }[answer], kd
    assert [answer for answer, _ in groupby(answers)] == [
        "Too little damping",
        "Nearly",
        "Just right",
        "Too much damping",
    ]
    assert TEASER.run({}).verdict.level != "good"  # There is something to mend.

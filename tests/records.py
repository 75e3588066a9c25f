"""Searches each challenge's sliders for its best score. `python -m tests.records` writes the answers that it finds."""

import json

from scipy.optimize import differential_evolution

from quadlab.base.sliders import stops_of
from quadlab.labs.challenges import CHALLENGES
from quadlab.labs.challenges.challenge import RECORDS

NO_SCORE = 1e6


def stops(challenge):
    """The values that each slider can take."""
    return {name: stops_of(param) for name, param in challenge.game.params.declared().items()}


def cost(challenge, answer):
    score = challenge.fly(answer)[1].score
    return NO_SCORE if score is None else score


def search(challenge, seed=0, population=15, generations=50):
    values, known = stops(challenge), {}

    def answer(places):
        return {name: values[name][round(place)] for name, place in zip(values, places, strict=True)}

    def cost_at(places):
        if (key := tuple(places)) not in known:
            known[key] = cost(challenge, answer(places))
        return known[key]

    found = differential_evolution(
        cost_at,
        [(0, len(one) - 1) for one in values.values()],
        strategy="rand1bin",
        integrality=[True] * len(values),
        popsize=population,
        maxiter=generations,
        tol=0,
        polish=False,
        seed=seed,
    )
    return answer(found.x)


if __name__ == "__main__":
    RECORDS.write_text(json.dumps({name: search(one) for name, one in CHALLENGES.items()}, indent=2) + "\n")

"""Flights, against other simulators in the same run."""

from functools import partial
from importlib.util import find_spec

from benchmarks import peers
from benchmarks.report import ratio, report, seconds
from quadlab.flight.simulator import Simulator
from quadlab.flight.worlds import survey
from quadlab.labs.arena import LAB

WORLDS = 1000
MPC_FLIGHTS = {
    "step": {},
    "figure eight": {"path": "figure-eight"},
    "dive, at its limits": {"start_z": 20, "target_z": 0.5, "r_input": 0.1},
}


def flight(**settings):
    """Setting the flight up, flying it, and recording every signal at every step."""
    params = LAB.params.build(settings)
    config, mission, world = params.config, params.mission, params.base_world
    return lambda: Simulator(config, mission).fly(world)


def main():
    params = LAB.params.build({})
    uncached = (params.config, params.mission, params.base_world, params.ranges, WORLDS, 0, params.tolerance)
    in_mujoco, one, batch = peers.mujoco_flight(), flight(), partial(survey.__wrapped__, *uncached)
    report("one flight", 1000 * seconds(one, 41), "ms")
    report("one whole run, with signals, metrics and verdict", 1000 * seconds(lambda: LAB.simulate(params), 41), "ms")
    report("1,000 worlds with noise, wind and scoring, one thread", 1000 * seconds(batch), "ms")
    report("MuJoCo ÷ quadlab, one flight", ratio(in_mujoco, one), "×", at_least=20)
    report("MuJoCo (one flight × 1,000) ÷ quadlab", WORLDS * ratio(in_mujoco, batch, 9), "×", at_least=50)
    for name, settings in MPC_FLIGHTS.items():
        report(f"MPC {name} ÷ MuJoCo flight", ratio(flight(controller="mpc", **settings), in_mujoco), "×", at_most=1)
    if not (find_spec("crazyflow") and find_spec("rotorpy")):
        print('  Crazyflow and RotorPy are not installed: pip install -e ".[peers]"')
        return
    report("RotorPy ÷ quadlab, one flight", ratio(peers.rotorpy_flight(), one, 3), "×", at_least=500)
    report("Crazyflow ÷ quadlab, 1,000 worlds", ratio(peers.crazyflow_worlds(WORLDS), batch, 3), "×", at_least=5)

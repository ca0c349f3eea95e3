"""Sensing among 1,000 objects, against sensing among 100 at the same density."""

from manikin.rig import Rig
from manikin.simulation import TickInput
from manikin.ticks import TICK_HZ
from manikin_hil.benchmarks.staging import crowd, simulation_of
from manikin_hil.benchmarks.ticks import Stopwatch

_SENSES = "smell(d,100,1,0,0,0); notice(d,smell,2); notice(d,touch,0.1);"


def measure() -> dict[str, float]:
    return {"sensing_growth": _sensing_s(1000) / _sensing_s(100)}


def _sensing_s(things: int) -> float:
    simulation = simulation_of(crowd(things, extra=_SENSES), Rig())
    for _ in range(TICK_HZ):
        simulation.tick(TickInput(0))
    if simulation.event_counts["OM_SMELL"] < things:
        raise SystemExit("the objects do not smell each other")
    sensing = Stopwatch(simulation.world.senses, "step")
    for _ in range(10 * TICK_HZ):
        simulation.tick(TickInput(0))
    return sensing.total_s

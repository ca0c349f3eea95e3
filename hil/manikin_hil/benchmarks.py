"""Speed, as ratios within one run."""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from manikin.demo import WORLD, performance
from manikin.replay import Resimulation
from manikin.session import Session
from manikin.trace.reader import TraceReader

_REPEATS = 5
_TARGETS = {"replay_vs_realtime": 0.1, "openxr_vs_wrappers": 0.4}


def _median_s(work: Callable[[], object]) -> float:
    def timed() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return statistics.median(timed() for _ in range(_REPEATS))


def _verify(path: Path) -> None:
    replay = Resimulation(TraceReader(path))
    while replay.step():
        pass
    if replay.first_difference is not None:
        raise SystemExit(f"the demo's trace differs at tick {replay.first_difference}")


def measure() -> dict[str, float]:
    return _replay_figures() | _openxr_figures()


def _openxr_figures() -> dict[str, float]:
    if sys.platform != "linux":
        print("openxr_vs_wrappers is left out: the Monado rig needs Linux", file=sys.stderr)
        return {}
    rig = [sys.executable, str(Path(__file__).with_name("monado_rig.py"))]
    ratio = subprocess.check_output([*rig, sys.executable, "-m", "manikin_hil.openxr_benchmark"])
    return {"openxr_vs_wrappers": float(ratio)}


def _replay_figures() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        trace = Path(folder) / "demo.mcap"
        with Session(WORLD, rig=performance.RIG, record=trace) as session:
            session.run(performance.DURATION_S)
        command = [sys.executable, "-m", "manikin", "replay", str(trace), "--verify"]
        command_s = _median_s(lambda: subprocess.run(command, check=True, capture_output=True))
        return {
            "replay_vs_realtime": _median_s(lambda: _verify(trace)) / performance.DURATION_S,
            "replay_command_vs_realtime": command_s / performance.DURATION_S,
            "trace_megabytes_per_hour": trace.stat().st_size / 1e6 * 3600 / performance.DURATION_S,
        }


def report(figures: dict[str, float], *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(figures))
        return
    for name, figure in figures.items():
        target = _TARGETS.get(name)
        verdict = "" if target is None else f"  (at most {target}: {'met' if figure <= target else 'MISSED'})"
        print(f"{name}: {figure:.3f}{verdict}")

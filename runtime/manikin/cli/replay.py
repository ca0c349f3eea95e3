"""`manikin replay`."""

import contextlib
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from msgspec.structs import replace
from typer import Argument, Exit, Option

from manikin.cli import common
from manikin.cli.common import (
    AsJson,
    CalibrationName,
    DisplayName,
    Fullscreen,
    Mirror,
    Monitor,
    Screenshot,
    Stereo,
    log,
)
from manikin.ticks import TICK_HZ, TICK_S
from manikin_drivers.errors import InputError

if TYPE_CHECKING:
    from manikin.display.display import Display
    from manikin.replay import PosePlayback, Resimulation
    from manikin.trace.reader import TraceReader


def replay(
    trace_path: Annotated[Path, Argument(metavar="TRACE")],
    verify: Annotated[
        bool, Option("--verify", help="Check every tick's state, at full speed with no display.")
    ] = False,
    speed: Annotated[
        float | None, Option(metavar="X", help="Default: real time on a display, and otherwise full speed.")
    ] = None,
    start: Annotated[float, Option(metavar="S", help="Start this many seconds in.")] = 0.0,
    world: Annotated[Path | None, Option(metavar="W", help="Give the recorded input to this world instead.")] = None,
    calibration: CalibrationName = None,
    trust: Annotated[bool, Option("--trust", help="Run the Python world inside the trace.")] = False,
    display: DisplayName = None,
    stereo: Stereo = None,
    fullscreen: Fullscreen = False,
    monitor: Monitor = 0,
    mirror: Mirror = True,
    screenshot: Screenshot = None,
    as_json: AsJson = False,
) -> None:
    """Run a trace again from the devices' bytes."""
    from manikin.display.choice import DisplayChoice
    from manikin.display.display import Display
    from manikin.trace.reader import TraceReader

    if speed is not None and not 0.01 <= speed <= 1000:
        raise InputError(f"--speed {speed:g} is out of range. Give 0.01 to 1000.")
    if not 0 <= start <= 1e9:
        raise InputError(f"--start {start:g} is out of range. Give seconds from 0 up.")
    trace = TraceReader(trace_path)
    choice = DisplayChoice("none" if verify else common.choose_display(display), stereo, fullscreen, monitor, mirror)
    common.check_screenshot(screenshot, choice.kind)
    with contextlib.redirect_stdout(sys.stderr):
        player = _player(trace, start, world, calibration, trust=trust, verify=verify)
        viewer = replace(player.rig.fitted_viewer, stereo="mono")  # whoever watches a replay is not in its headset
        with contextlib.closing(Display(choice, player.files, viewer)) as shown:
            finished = _play(player, shown, None if verify else speed, stop_at_difference=verify)
            if screenshot:
                shown.screenshot(player.frame(), screenshot)
    report = {**player.report(), **shown.report()}
    if not trace.complete:
        log.warning(trace.shortfall())
    if verify:
        report |= _verdict(trace, report["first_different_tick"], finished=finished)
    elif report.get("first_different_tick") is not None and not (world or calibration):
        log.warning("from tick %d on, this replay differs from the recording", report["first_different_tick"])
    common.print_report(report, as_json=as_json)
    if verify and not report["verified"]:
        raise Exit(common.CHECK_FAILED)


def _player(
    trace: "TraceReader", start_s: float, world: Path | None, calibration: str | None, *, trust: bool, verify: bool
) -> "Resimulation | PosePlayback":
    from manikin.replay import PosePlayback, Resimulation, seek, why_not_simulate

    player: Resimulation | PosePlayback
    if not (verify or world or calibration) and (reason := why_not_simulate(trace, trust=trust)):
        log.info("playing the stored poses of %s, because %s", trace.path, reason)
        player = PosePlayback(trace)
    else:
        player = Resimulation(trace, world=world, calibration=calibration, trust=trust)
    if not seek(player, round(start_s * TICK_HZ)):
        raise InputError(f"--start {start_s:g} is past the end of {trace.path}. `manikin trace info` gives its length.")
    return player


def _play(
    player: "Resimulation | PosePlayback", display: "Display", speed: float | None, *, stop_at_difference: bool
) -> bool:
    """Returns whether it reached the end of the trace."""
    from manikin.pacing import keep_time
    from manikin.replay import Resimulation

    stop, finished = threading.Event(), threading.Event()

    def tick(_due_ns: int = 0) -> bool:
        display.poll()
        if stop.is_set() or display.closing or (stop_at_difference and player.first_difference is not None):
            return False
        if not player.step():
            finished.set()
        elif isinstance(player, Resimulation):
            display.hear(player.simulation.human.head, player.simulation.world.senses.sounds)
        return not finished.is_set()

    with common.stopping_on_signals(stop.set):
        if display.draws:
            keep_time(tick, lambda: display.show(player.frame()), speed or 1.0, display.wait)
        elif speed:
            keep_time(tick, lambda: None, speed)
        else:
            while tick():
                pass
    return finished.is_set()


def _verdict(trace: "TraceReader", difference: int | None, *, finished: bool) -> dict[str, Any]:
    from manikin.trace.build import build_differences

    if differences := build_differences(trace.header.build):
        log.warning("%s was recorded on another build: %s", trace.path, "; ".join(differences))
    if difference is not None:
        cause = (
            "The builds differ" if differences else "The trace or the world was changed, or a script is not repeatable"
        )
        log.error(
            "not verified: tick %d (%.3f s) is the first that differs. %s.", difference, difference * TICK_S, cause
        )
    elif not finished:
        log.error("not verified: it was interrupted")
    return {"verified": finished and difference is None and not trace.damage, "build_differences": differences}

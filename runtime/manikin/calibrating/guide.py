"""Takes a wearer through a calibration's steps. It needs no key press, since their hands are busy."""

import time
from collections.abc import Sequence

from msgspec.structs import replace
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from manikin.calibrating.choosing import choose_sensors
from manikin.calibrating.evidence import Evidence, Evidences, bare, groundwork, named_source
from manikin.calibrating.kinds import KINDS, Step
from manikin.files import WorldFiles
from manikin.rig import OPENXR, Rig
from manikin.session import FilePath, Session
from manikin.ticks import TICK_HZ
from manikin.world.loader import PLAIN_ROOM
from manikin.world.messages import Message
from manikin_calibration.profile import Calibration
from manikin_drivers.device import DeviceEvent
from manikin_drivers.errors import InputError

_REVIEW_S, _SETTLING_S, _PATIENCE_S = 0.25, 0.3, 90.0


class _Listening(Session):
    """A plain room, so that someone in a headset has a floor to stand on and can read the prompts."""

    def __init__(self, rig: Rig) -> None:
        self.heard = Evidences(rig)
        super().__init__(
            "", rig=rig, display=OPENXR if rig.device_with(OPENXR) else None, mirror=False, calibration=rig.calibration
        )

    def troubles(self, devices: set[str]) -> list[str]:
        inputs = self._simulation.devices
        return [f"{name}: {inputs[name].health.trouble}" for name in sorted(devices) if inputs[name].health.trouble]

    def is_starting(self) -> bool:
        return any(device.health.stale and not device.health.trouble for device in self._simulation.devices.values())

    def _open_world(self, world: FilePath) -> tuple[WorldFiles, str]:
        return WorldFiles(lambda _: None), PLAIN_ROOM

    def _tick(self, clock_ns: int, events: list[DeviceEvent]) -> list[Message]:
        delivered = super()._tick(clock_ns, events)
        for device, sample in self._simulation.samples:
            self.heard.take(device, sample)
        return delivered


def guide(kind: str, rig: Rig, names: Sequence[str]) -> list[Evidence]:
    """A step that the wearer cannot finish ends after a while, and the solver then says what is lacking."""
    named = {named_source(rig, name, fingers=kind == "fingers").device for name in names}
    profiles = {name: groundwork(profile, KINDS[kind].through) for name, profile in rig.calibration.devices.items()}
    with _Listening(replace(rig, devices=tuple(map(bare, rig.devices)), calibration=Calibration(profiles))) as session:
        while session.is_starting() and session.ticks < _PATIENCE_S * TICK_HZ:
            session.run(_SETTLING_S)
        session.run(_SETTLING_S)
        _require_working(session, named if named or session.heard else {device.name for device in rig.devices})
        sensors = choose_sensors(kind, session.heard, names)
        session.heard.forget()
        steps = KINDS[kind].steps
        for number, step in enumerate(steps, 1):
            session.prompt = step.prompt
            if not _take_step(session, sensors, step, f"{number} of {len(steps)}: {step.prompt}"):
                break
    return sensors


def _require_working(session: _Listening, devices: set[str]) -> None:
    if troubles := session.troubles(devices):
        raise InputError(f"{troubles[0]}. `manikin doctor --rig` tells more.")


def _take_step(session: _Listening, sensors: list[Evidence], step: Step, title: str) -> bool:
    """Returns whether the wearer finished it."""
    (console := Console(stderr=True)).print(title, markup=False, highlight=False, soft_wrap=True)
    columns = (TextColumn("  coverage"), BarColumn(), TaskProgressColumn())
    started, share = time.monotonic(), 0.0
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("", total=1)
        while share < 1 and (spent_s := time.monotonic() - started) < _PATIENCE_S:
            session.run(_REVIEW_S)
            _require_working(session, {sensor.source.device for sensor in sensors})
            is_heard = all(len(sensor.samples) > 5 for sensor in sensors)
            share = min((spent_s + _REVIEW_S) / step.least_s, step.progress(sensors) if is_heard else 0.0)
            bar.update(task, completed=share)
    if step.discards:
        session.heard.forget()
    return share >= 1

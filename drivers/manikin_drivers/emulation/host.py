"""Runs an emulator, or plays a capture, behind a port in real time."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator

from manikin_drivers.capture import Capture
from manikin_drivers.emulation.motion import Emulator, Motion
from manikin_drivers.emulation.ports import FarEnd

_HOST_POLL_S = 0.005


def emulate(
    new_emulator: Callable[[], Emulator], motion: Motion, rate_hz: float, end: FarEnd, stop: threading.Event
) -> None:
    """Each time a host opens the port the device boots, and its wearer starts the motion afresh."""
    while not stop.is_set():
        emulator = new_emulator()
        for time_s, commands in _frame_times(end, rate_hz, stop):
            emulator.on_bytes(commands)
            if data := emulator.report(motion.at(time_s)):
                end.write(data)


def play(capture: Capture, end: FarEnd, stop: threading.Event) -> None:
    """Sends a capture once, pausing while no host has the port open."""
    frames = (event.data for event in capture.events() if event.data)
    while not stop.is_set():
        for _ in _frame_times(end, capture.rate_hz, stop):
            if frame := next(frames, None):
                end.write(frame)


def _frame_times(end: FarEnd, rate_hz: float, stop: threading.Event) -> Iterator[tuple[float, bytes]]:
    """Waits for a host. Then yields each frame's time and the host's bytes, until the host leaves."""
    while (commands := end.read()) is None:
        if stop.wait(_HOST_POLL_S):
            return
    started = time.perf_counter()
    for frame in itertools.count():
        yield frame / rate_hz, commands
        if stop.wait(started + (frame + 1) / rate_hz - time.perf_counter()):
            return
        if (commands := end.read()) is None:
            return

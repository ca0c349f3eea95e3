"""The device process. It ends when its standard input does, so it cannot outlive a killed session."""

import os
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import IO

from manikin_drivers.device import DeviceEvent
from manikin_drivers.driver import find_driver
from manikin_drivers.emulation.host import emulate
from manikin_drivers.emulation.ports import far_end_of
from manikin_drivers.process import pipe
from manikin_drivers.process.watcher import Watcher

_CLOSING_S = 0.3


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the session's to handle
    to_session = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a driver's print must not land in the pipe
    for orders in pipe.receive(sys.stdin.buffer, pipe.Orders):
        _serve(orders, to_session)
    os._exit(0)  # a thread may be stuck in a port that will not close


def _serve(orders: pipe.Orders, to_session: IO[bytes]) -> None:
    stop = threading.Event()
    # Queued, so that a full pipe holds up neither reading nor stamping.
    events: queue.SimpleQueue[DeviceEvent] = queue.SimpleQueue()
    _start(_forward, events, to_session)
    watchers = []
    for device in orders.devices:
        driver, link = find_driver(device.driver), device.link
        assert link is not None
        if device.emulated and driver.emulator:
            far_end = far_end_of(link)
            link = far_end.link
            _start(emulate, driver.emulator, device.emulated, driver.rate_hz, far_end, stop)
        watcher = Watcher(device, link, lambda: time.perf_counter_ns() - orders.epoch_ns, events.put)
        watchers.append(_start(watcher.run, stop))
    sys.stdin.buffer.read()
    stop.set()
    deadline = time.monotonic() + _CLOSING_S
    for thread in watchers:
        thread.join(max(0.0, deadline - time.monotonic()))


def _forward(events: "queue.SimpleQueue[DeviceEvent]", to_session: IO[bytes]) -> None:
    try:
        while True:
            pipe.send(to_session, events.get())
    except OSError:
        os._exit(0)  # the session has gone


def _start(work: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=work, args=arguments, daemon=True)
    thread.start()
    return thread


if __name__ == "__main__":
    main()

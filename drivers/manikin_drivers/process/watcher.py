"""Keeps one device connected, and reports all that happens to it."""

import threading
from collections.abc import Callable

from manikin_drivers.device import Device, DeviceEvent, EventKind, feed
from manikin_drivers.driver import SerialPort, UdpPort
from manikin_drivers.links import open_link
from manikin_drivers.links.link import Link, LinkError

_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.05, 0.5


class Watcher:
    def __init__(
        self,
        device: Device,
        link: SerialPort | UdpPort,
        clock_ns: Callable[[], int],
        report: Callable[[DeviceEvent], None],
    ) -> None:
        self._name = device.name
        self._settings = link
        self._protocol = device.new_protocol()
        self._clock_ns = clock_ns
        self._report = report

    def run(self, stop: threading.Event) -> None:
        """A silent link is left open: reopening it would reboot an Arduino that is still starting."""
        retry_s, reported = _FIRST_RETRY_S, ""
        while not stop.is_set():
            try:
                link = open_link(self._settings)
                retry_s, reported = _FIRST_RETRY_S, ""
                try:
                    self._converse(link, stop)
                finally:
                    link.close()
            except LinkError as error:
                if str(error) != reported:
                    reported = str(error)
                    self._report(DeviceEvent(self._name, "closed", self._clock_ns(), reason=reported))
            stop.wait(retry_s)
            retry_s = min(retry_s * 2, _SLOWEST_RETRY_S)

    def _converse(self, link: Link, stop: threading.Event) -> None:
        self._happen(link, "opened")
        while not stop.is_set():
            if data := link.read():
                self._happen(link, "received", data)
            if self._protocol.timer_ns is not None and self._clock_ns() >= self._protocol.timer_ns:
                self._happen(link, "timer")

    def _happen(self, link: Link, kind: EventKind, data: bytes = b"") -> None:
        event = DeviceEvent(self._name, kind, self._clock_ns(), data)
        self._report(event)
        _, reply = feed(self._protocol, event)
        if reply and link.write(reply):
            self._report(DeviceEvent(self._name, "sent", self._clock_ns(), reply))

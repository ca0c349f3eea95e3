"""One device of a rig, and everything that can happen to it."""

from typing import Any, Literal

import msgspec

from manikin_drivers.driver import Protocol, SerialPort, UdpPort, find_driver
from manikin_drivers.emulation.motion import Motion
from manikin_drivers.sample import Sample
from manikin_drivers.settings import read_settings

EventKind = Literal["opened", "closed", "received", "sent", "timer"]


class Device(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    driver: str
    link: SerialPort | UdpPort | None = None
    options: dict[str, Any] = {}
    emulated: Motion | None = None
    """If set, the driver's emulator performs this at the far end of the link."""

    def new_protocol(self) -> Protocol:
        driver = find_driver(self.driver)
        return driver.protocol(options=read_settings(driver.options, self.options, self.name))


class DeviceEvent(msgspec.Struct, frozen=True, array_like=True):
    device: str
    kind: EventKind
    time_ns: int
    data: bytes = b""
    reason: str = ""
    """Why the link closed, or would not open."""


def feed(protocol: Protocol, event: DeviceEvent) -> tuple[list[Sample], bytes]:
    """Gives an event to a protocol, and returns the samples and the bytes to send.

    The device process and the simulation each feed their own copy through here, so the two stay alike:
    the first is kept for what it sends, the second for its samples.
    """
    samples = []
    if event.kind == "received":
        samples = protocol.on_bytes(event.data, event.time_ns)
    elif event.kind == "opened":
        protocol.on_open(event.time_ns)
    elif event.kind == "timer":
        protocol.timer_ns = None
        protocol.on_timer(event.time_ns)
    outgoing, protocol.outgoing = protocol.outgoing, b""
    return samples, outgoing

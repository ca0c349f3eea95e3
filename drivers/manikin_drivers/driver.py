"""What a driver consists of, and how drivers are found."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Annotated, Any, Literal

import msgspec

from manikin_drivers.emulation.motion import Emulator
from manikin_drivers.errors import InputError, suggestion
from manikin_drivers.sample import Sample

ENTRY_POINT_GROUP = "manikin.drivers"

Role = Literal["head", "left_hand", "right_hand"]
Action = Literal["forward", "back", "left", "right", "turn_left", "turn_right", "teleport", "recentre", "anchor"]


class NoOptions(msgspec.Struct, frozen=True):
    pass


class Protocol(msgspec.Struct, kw_only=True):
    """Bytes and a time go in; samples and bytes to send come out. It has no port and no clock.

    All state lives in typed fields, so that a keyframe can save it. A subclass with options redeclares
    `options` with their type. The result must not depend on how the stream was cut into chunks.
    """

    options: Any = None
    rejected_bytes: int = 0
    outgoing: bytes = b""
    """Append to this to send. The link empties it after each call."""
    timer_ns: int | None = None
    """When `on_timer` should next be called."""

    def on_open(self, time_ns: int) -> None:
        """The link has opened, perhaps again. Many devices reboot at this point."""

    def on_timer(self, time_ns: int) -> None:
        """`timer_ns` has passed and has been cleared."""

    def on_bytes(self, data: bytes, time_ns: int) -> list[Sample]:
        raise NotImplementedError


class SerialPort(msgspec.Struct, frozen=True, tag="serial"):
    port: str = ""
    baud: Annotated[int, msgspec.Meta(ge=50, le=12_000_000)] = 9600
    dtr: bool = True
    rts: bool = True


class UdpPort(msgspec.Struct, frozen=True, tag="udp"):
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)]
    host: str = "127.0.0.1"


class FilterSpec(msgspec.Struct, frozen=True):
    """A filter of `manikin_calibration`, named as data."""

    name: str
    settings: dict[str, Any] = {}


@dataclass(frozen=True, kw_only=True)
class Driver:
    protocol: type[Protocol]
    options: type[msgspec.Struct] = NoOptions
    link: SerialPort | UdpPort | None
    """The link's default settings. None for a device that has no wire."""
    role: Role
    """What the device is to the body when nothing says otherwise."""
    rate_hz: float
    frame_bytes: int
    """With `rate_hz`, this gives times to a capture, which has none."""
    emulator: Callable[[], Emulator] | None = None
    sensors: int = 1
    role_sensors: Mapping[str, int] = field(default_factory=dict)
    """For a device that can fill several roles: which sensor is which."""
    streams: bool = True
    """It sends even while it is at rest, so silence makes it stale."""
    default_filter: FilterSpec | None = None
    arbitrary_heading: bool = False
    """Its yaw starts anywhere, as an IMU's does, so its first sample is taken as forward."""
    floor_origin: bool = False
    """Its sensors share one room, with the floor at y = 0."""
    roll_only: bool = False
    """It cannot tell where the hand points, so the hand aims along the line from the shoulder."""
    follows_head: bool = False
    """Its hand is a pointer in the head's frame, as a mouse's is."""
    bindings: Mapping[str, Action] = field(default_factory=dict)
    """What its buttons do to the virtual human."""
    prompt: str = ""
    """Shown until the wearer has opened the hand and pressed the button bound to "anchor"."""
    capture_readers: Mapping[str, Callable[[bytes, str], bytes]] = field(default_factory=dict)
    """By file suffix: turns the content and name of a recording back into wire bytes."""


def driver_names() -> list[str]:
    return sorted({entry.name for entry in entry_points(group=ENTRY_POINT_GROUP)})


@functools.cache
def find_driver(name: str) -> Driver:
    for entry in entry_points(group=ENTRY_POINT_GROUP, name=name.lower()):
        driver = entry.load()
        if not isinstance(driver, Driver):
            raise InputError(f"driver '{name}': {entry.value} is not a Driver. Correct that entry point.")
        return driver
    raise InputError(f"unknown driver '{name}'. {suggestion(name, driver_names())}")

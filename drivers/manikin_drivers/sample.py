"""What a device measured at one moment."""

from typing import Any

import msgspec

from manikin_drivers.geometry import Pose, Quat, Vec3


class Sample(msgspec.Struct, frozen=True, omit_defaults=True):
    """Unfiltered, in the runtime's axes and metres. What the device cannot measure is None."""

    time_ns: int
    """Arrival of the sample's last byte, on the session's clock."""
    sensor: int = 1
    position: Vec3 | None = None
    orientation: Quat | None = None
    curls: tuple[float, ...] | None = None
    """0 (straight) to 1, thumb first. A glove without a little-finger sensor gives four."""
    gesture: str | None = None
    buttons: tuple[str, ...] | None = None
    """The names of those held down."""
    stick: tuple[float, float] | None = None
    """Right and forward, each from -1 to 1."""
    aim: Pose | None = None
    """Points along its -z, where the device knows better than the palm does."""
    joints: tuple[Pose, ...] | None = None
    """A hand's 26, in OpenXR's order."""
    gripping: bool | None = None
    """The hand is closed whatever its curls say, as in a pinch or with a trigger pulled."""
    raw: dict[str, Any] = {}
    """The device's own fields, in its own units."""

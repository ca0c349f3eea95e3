"""A rig: the devices of a session, what each is to the body, and the viewer's measurements."""

from typing import Annotated

import msgspec
from msgspec import Meta
from msgspec.structs import replace

from manikin_drivers.desktop import HAND_SENSOR, HEAD_SENSOR
from manikin_drivers.device import Device

DESKTOP = "desktop"


class Source(msgspec.Struct, frozen=True):
    device: str
    sensor: int = 1


class RoleSources(msgspec.Struct, frozen=True, omit_defaults=True):
    pose: Source | None = None
    fingers: Source | None = None


class Viewer(msgspec.Struct, frozen=True):
    eye_height_m: Annotated[float, Meta(ge=0.3, le=3)] = 1.6
    eye_distance_m: Annotated[float, Meta(ge=0, le=0.2)] = 0.064
    screen_distance_m: Annotated[float, Meta(ge=0.1, le=100)] = 1.0
    """The depth at which the two eyes' pictures coincide."""
    vertical_fov_deg: Annotated[float, Meta(ge=10, le=150)] = 70.0
    anamorphic: bool = False
    """The screen stretches each half of a split picture to full size, as a 3D television does."""


class Rig(msgspec.Struct, frozen=True):
    devices: tuple[Device, ...] = ()
    roles: dict[str, RoleSources] = {}
    viewer: Viewer = Viewer()
    desktop_takes_over: bool = False
    """The first click or key gives head and hand to the desktop, and mutes the other devices."""

    @property
    def desktop(self) -> Device | None:
        return next((device for device in self.devices if device.driver == DESKTOP), None)

    def with_desktop(self) -> "Rig":
        """Mouse and keys join the rig, and stand in for a head or a hand that it lacks."""
        name = self.desktop.name if self.desktop else DESKTOP
        stand_ins = desktop_roles(name)
        if "left_hand" in self.roles:
            del stand_ins["right_hand"]
        devices = self.devices if self.desktop else (*self.devices, Device(name, DESKTOP))
        return replace(self, devices=devices, roles=stand_ins | self.roles)


def desktop_roles(name: str) -> dict[str, RoleSources]:
    hand = Source(name, HAND_SENSOR)
    return {"head": RoleSources(Source(name, HEAD_SENSOR)), "right_hand": RoleSources(hand, hand)}


def whole_role(role: str, source: Source) -> RoleSources:
    """For a device that is all of a role."""
    return RoleSources(source, None if role == "head" else source)

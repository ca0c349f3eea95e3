"""Manikin: a VR and input-device runtime whose sessions run again from the devices' raw bytes."""

import importlib
from typing import TYPE_CHECKING

from manikin_drivers.errors import InputError
from manikin_drivers.geometry import Pose

if TYPE_CHECKING:
    from manikin.formats.object_type import Element, Envelope, Noise, ObjectType
    from manikin.joints.classes import JointClass
    from manikin.session import Session
    from manikin.world.messages import Message
    from manikin.world.python_api import VirtualHuman, World, WorldObject

__all__ = [
    "Element",
    "Envelope",
    "InputError",
    "JointClass",
    "Message",
    "Noise",
    "ObjectType",
    "Pose",
    "Session",
    "VirtualHuman",
    "World",
    "WorldObject",
]

# Imported on first use, so that `manikin --help` loads no physics.
_HOMES = {
    "formats.object_type": ("Element", "Envelope", "Noise", "ObjectType"),
    "joints.classes": ("JointClass",),
    "session": ("Session",),
    "world.messages": ("Message",),
    "world.python_api": ("VirtualHuman", "World", "WorldObject"),
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(f"manikin.{module}"), name)
    raise AttributeError(f"module 'manikin' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__

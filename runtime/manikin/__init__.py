"""Manikin: a VR and input-device runtime whose sessions run again from the devices' raw bytes."""

import importlib
from typing import TYPE_CHECKING

from manikin_drivers.errors import InputError

if TYPE_CHECKING:
    from manikin.session import Session
    from manikin.world.messages import Message
    from manikin.world.python_api import VirtualHuman, World, WorldObject

__all__ = ["InputError", "Message", "Session", "VirtualHuman", "World", "WorldObject"]

# Imported on first use, so that `manikin --help` loads no physics.
_HOMES = {
    "Message": "manikin.world.messages",
    "Session": "manikin.session",
    "VirtualHuman": "manikin.world.python_api",
    "World": "manikin.world.python_api",
    "WorldObject": "manikin.world.python_api",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'manikin' has no attribute '{name}'")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__

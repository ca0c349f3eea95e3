"""Device protocols, links and emulators. The names here are what a driver in another package needs."""

from manikin_drivers.driver import Driver, FilterSpec, NoOptions, Protocol, SerialPort, UdpPort
from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.errors import InputError
from manikin_drivers.sample import Sample

__all__ = [
    "Driver",
    "Emulator",
    "FilterSpec",
    "InputError",
    "NoOptions",
    "Posture",
    "Protocol",
    "Sample",
    "SerialPort",
    "UdpPort",
]

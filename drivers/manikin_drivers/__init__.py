"""Device protocols, links and emulators. The names here are what a driver in another package needs."""

from manikin_drivers.driver import Driver, FilterSpec, NoOptions
from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.errors import InputError
from manikin_drivers.geometry import from_angles
from manikin_drivers.ports import HidPort, SerialPort, TcpPort, UdpPort
from manikin_drivers.protocol import FramedProtocol, Protocol
from manikin_drivers.sample import Sample

__all__ = [
    "Driver",
    "Emulator",
    "FilterSpec",
    "FramedProtocol",
    "HidPort",
    "InputError",
    "NoOptions",
    "Posture",
    "Protocol",
    "Sample",
    "SerialPort",
    "TcpPort",
    "UdpPort",
    "from_angles",
]

"""Links carry bytes to and from a device, and know nothing of their meaning."""

from manikin_drivers.driver import SerialPort, UdpPort
from manikin_drivers.links.link import Link
from manikin_drivers.links.serial_link import SerialLink
from manikin_drivers.links.udp_link import UdpLink


def open_link(settings: SerialPort | UdpPort) -> Link:
    return SerialLink(settings) if isinstance(settings, SerialPort) else UdpLink(settings)

"""Links carry bytes to and from a device, and know nothing of their meaning."""

from manikin_drivers.links.hid_link import HidLink
from manikin_drivers.links.hid_socket import SOCKET_SCHEME, HidSocketLink
from manikin_drivers.links.link import Link
from manikin_drivers.links.serial_link import SerialLink
from manikin_drivers.links.tcp_link import TcpLink
from manikin_drivers.links.udp_link import UdpLink
from manikin_drivers.ports import HidPort, Port, SerialPort, TcpPort


def open_link(settings: Port) -> Link:
    if isinstance(settings, HidPort):
        return HidSocketLink(settings) if settings.port.startswith(SOCKET_SCHEME) else HidLink(settings)
    if isinstance(settings, SerialPort):
        return SerialLink(settings)
    return TcpLink(settings) if isinstance(settings, TcpPort) else UdpLink(settings)

"""UDP: each read is one datagram, and replies go to whoever sent last."""

import errno
import socket
from typing import Any

from manikin_drivers.driver import UdpPort
from manikin_drivers.links.link import READ_WAIT_S, LinkError


class UdpLink:
    def __init__(self, settings: UdpPort) -> None:
        self._name = f"UDP port {settings.port} on {settings.host}"
        self._sender: Any = None
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        self._socket.settimeout(READ_WAIT_S)
        try:
            self._socket.bind((settings.host, settings.port))
        except OSError as error:
            self._socket.close()
            if error.errno == errno.EADDRINUSE:
                raise LinkError(f"{self._name} is busy. Close the other program that listens there") from None
            raise LinkError(
                f"{self._name} would not open ({error.strerror}). The host must be an address of this machine"
            ) from None

    def read(self) -> bytes:
        try:
            data, self._sender = self._socket.recvfrom(65535)
        except (TimeoutError, ConnectionResetError):  # Windows reports an unanswered send on the next read
            return b""
        except OSError as error:
            raise LinkError(f"{self._name} failed ({error.strerror}). Check the network") from None
        return data

    def write(self, data: bytes) -> bool:
        try:
            return self._sender is not None and self._socket.sendto(data, self._sender) > 0
        except OSError:
            return False

    def close(self) -> None:
        self._socket.close()

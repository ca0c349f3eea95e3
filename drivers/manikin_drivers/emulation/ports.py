"""The far end of a link: where an emulator plugs in."""

import contextlib
import os
import socket
import sys
from typing import Protocol

from msgspec.structs import replace

from manikin_drivers.driver import SerialPort, UdpPort


class FarEnd(Protocol):
    link: SerialPort | UdpPort
    """The settings with which a host reaches this end."""

    def read(self) -> bytes | None:
        """What the host has sent, without waiting. None while no host is there."""

    def write(self, data: bytes) -> None:
        """Like a device's own buffer, this drops what the host does not take."""

    def close(self) -> None: ...


def far_end_of(link: SerialPort | UdpPort) -> FarEnd:
    if isinstance(link, UdpPort):
        return DatagramEnd(link)
    if sys.platform == "win32":
        return LoopbackEnd(link)
    return PtyEnd(link)


if sys.platform != "win32":
    import tty

    class PtyEnd:
        def __init__(self, link: SerialPort) -> None:
            self._master, slave = os.openpty()
            tty.setraw(slave)
            self.link: SerialPort | UdpPort = replace(link, port=os.ttyname(slave))
            os.close(slave)  # so that a read tells whether a host has the port open
            os.set_blocking(self._master, False)

        def read(self) -> bytes | None:
            try:
                return os.read(self._master, 4096) or None
            except BlockingIOError:
                return b""
            except OSError:
                return None

        def write(self, data: bytes) -> None:
            with contextlib.suppress(OSError):
                os.write(self._master, data)

        def close(self) -> None:
            os.close(self._master)


class LoopbackEnd:
    """A serial port for systems without ptys: pyserial opens `socket://` like any other port."""

    def __init__(self, link: SerialPort) -> None:
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._listener.setblocking(False)
        self._host: socket.socket | None = None
        port = f"socket://127.0.0.1:{self._listener.getsockname()[1]}"
        self.link: SerialPort | UdpPort = replace(link, port=port)

    def read(self) -> bytes | None:
        try:
            if self._host is None:
                self._host = self._listener.accept()[0]
                self._host.setblocking(False)
                self._host.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if data := self._host.recv(4096):
                return data
        except BlockingIOError:
            return b"" if self._host else None
        except OSError:
            pass
        self._hang_up()
        return None

    def write(self, data: bytes) -> None:
        if self._host:
            with contextlib.suppress(OSError):
                self._host.send(data)

    def close(self) -> None:
        self._hang_up()
        self._listener.close()

    def _hang_up(self) -> None:
        if self._host:
            self._host.close()
        self._host = None


class DatagramEnd:
    def __init__(self, link: UdpPort) -> None:
        self.link: SerialPort | UdpPort = link
        self._address = ("127.0.0.1", link.port)  # an emulator never leaves this machine
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)

    def read(self) -> bytes | None:
        return b""

    def write(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            self._socket.sendto(data, self._address)

    def close(self) -> None:
        self._socket.close()

"""TCP, as a client."""

import socket

from manikin_drivers.links.link import READ_WAIT_S, Link, LinkError
from manikin_drivers.ports import TcpPort

_CONNECT_S = 2.0


class TcpLink(Link):
    def __init__(self, settings: TcpPort) -> None:
        self.name = f"{settings.host}:{settings.port}"
        try:
            self._socket = socket.create_connection((settings.host, settings.port), _CONNECT_S)
        except (OSError, UnicodeError) as error:
            raise LinkError(
                "absent",
                f"the server at {self.name} is absent ({getattr(error, 'strerror', None) or error}). "
                "Start it, or correct its host and port in the rig",
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._socket.settimeout(READ_WAIT_S)

    def read(self) -> bytes:
        try:
            if data := self._socket.recv(65536):
                return data
        except TimeoutError as error:
            if error.errno is None:  # ours, and not the keep-alive's
                return b""
        except OSError:
            pass
        raise self._lost()

    def write(self, data: bytes) -> bool:
        try:
            self._socket.sendall(data)
        except OSError:
            raise self._lost() from None
        return True

    def close(self) -> None:
        self._socket.close()

    def _lost(self) -> LinkError:
        return LinkError("absent", f"the server at {self.name} has gone. Start it again")

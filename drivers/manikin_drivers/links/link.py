"""What every link does."""

from typing import Literal

READ_WAIT_S = 0.02
"""The longest that a read waits, and so how late a protocol's timer can be."""

Cause = Literal["absent", "forbidden", "busy", "ambiguous", "failed"]


class LinkError(Exception):
    """The link would not open, or was lost. The text says why, and what to do."""

    def __init__(self, cause: Cause, text: str) -> None:
        super().__init__(text)
        self.cause = cause


def unplugged(name: str) -> LinkError:
    return LinkError("absent", f"{name} was unplugged. Plug it in again")


class Link:
    name: str
    """What was opened."""

    def read(self) -> bytes:
        """Returns as soon as anything has arrived, or with nothing after READ_WAIT_S."""
        raise NotImplementedError

    def write(self, data: bytes) -> bool:
        """Returns whether the bytes went out."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def set_baud(self, baud: int) -> None:
        """Only a serial port has one."""

    def write_feature(self, report: bytes) -> bool:
        """Returns whether the device took it. Only HID has feature reports."""
        return False

    def read_feature(self, report_id: int, size: int) -> bytes:
        """Empty if the device refused."""
        return b""

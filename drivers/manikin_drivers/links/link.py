"""What every link does."""

from typing import Protocol

READ_WAIT_S = 0.02
"""The longest that a read waits, and so how late a protocol's timer can be."""


class LinkError(Exception):
    """The link would not open, or was lost. The text says why, and what to do."""


class Link(Protocol):
    def read(self) -> bytes:
        """Returns as soon as anything has arrived, or with nothing after READ_WAIT_S."""

    def write(self, data: bytes) -> bool:
        """Returns whether the bytes went out."""

    def close(self) -> None: ...

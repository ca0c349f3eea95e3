"""Menelli's stream: `A0 x y z rot fingers key`, with no checksum and no escaping."""

import math
import struct
from typing import Annotated

import msgspec

from manikin_drivers.driver import Protocol
from manikin_drivers.geometry import FORWARD, about
from manikin_drivers.gestures import gesture_of
from manikin_drivers.sample import Sample

FRAME_BYTES = 7
HEADER = 0xA0
NO_KEY = 0xFF
KEY_NAMES = {
    0x00: "center",
    **{digit: str(digit) for digit in range(1, 10)},
    0x0A: "a",
    0x0B: "b",
    0x0C: "left",
    0x0D: "up",
    0x0E: "down",
    0x0F: "right",
    0x80: "enter",
    0x81: "prog",
    0x82: "start",
    0x83: "select",
    0x84: "prog",
}

_FRAME = struct.Struct("xbbbBBB")
_FRAME_BOUNDARY = bytes([NO_KEY, HEADER])
_STREAM, _HYSTERESIS_OFF = b"C", b"-"
_COMMAND_GAP_NS = 150_000_000  # the box reads one command for each sample of the glove
_SILENCE_NS = 1_000_000_000

_Scale = Annotated[float, msgspec.Meta(gt=0, le=100)]


class GloveOptions(msgspec.Struct, frozen=True):
    xy_mm_per_count: _Scale = 3.0
    z_mm_per_count: _Scale = 14.0


class MenelliProtocol(Protocol, kw_only=True):
    options: GloveOptions
    pending: bytes = b""
    in_step: bool = False
    """The last thing in the stream was a good frame."""
    at_start: bool = True
    """Nothing has been taken or rejected since the link opened."""
    box_filters: bool = True
    """The box's own hysteresis may be on. It is after each power-up."""

    def on_open(self, time_ns: int) -> None:
        self.rejected_bytes += len(self.pending)
        self.pending, self.in_step, self.at_start = b"", False, True
        self.on_timer(time_ns)

    def on_timer(self, time_ns: int) -> None:
        """Asks a silent box to stream, or a streaming one to leave the filtering to us."""
        if self.box_filters and self.in_step:
            self.outgoing += _HYSTERESIS_OFF
            self.box_filters = False
        else:
            self.outgoing += _STREAM
            self.box_filters, self.in_step = True, False
        self.timer_ns = time_ns + _SILENCE_NS

    def on_bytes(self, data: bytes, time_ns: int) -> list[Sample]:
        stream = self.pending + data
        samples = []
        start = 0
        while start < len(stream):
            is_frame = self._is_frame(stream[start : start + FRAME_BYTES + 1])
            if is_frame is None:
                break
            if is_frame:
                samples.append(self._sample(*_FRAME.unpack_from(stream, start), time_ns=time_ns))
                start += FRAME_BYTES
            else:
                self.rejected_bytes += 1
                start += 1
            self.in_step, self.at_start = is_frame, False
        self.pending = stream[start:]
        if samples:
            self._postpone_timer(time_ns)
        return samples

    def _postpone_timer(self, time_ns: int) -> None:
        if not self.box_filters:
            self.timer_ns = time_ns + _SILENCE_NS
        elif self.timer_ns is not None:
            self.timer_ns = min(self.timer_ns, time_ns + _COMMAND_GAP_NS)

    def _is_frame(self, window: bytes) -> bool | None:
        """Whether a frame starts here; None while more bytes are needed to tell."""
        if window[0] != HEADER:
            return False
        if len(window) < FRAME_BYTES:
            return None
        rot, key = window[4], window[6]
        if rot > 11 or (key != NO_KEY and key not in KEY_NAMES):
            return False
        if self.in_step or key == NO_KEY:
            return True
        # A0 is also a payload value, and a misaligned frame shows up as a key press. So a key that
        # follows lost bytes counts only if the frame holds no boundary and another header comes after it.
        if _FRAME_BOUNDARY in window[:FRAME_BYTES]:
            return False
        if self.at_start:
            return True
        return window[FRAME_BYTES] == HEADER if len(window) > FRAME_BYTES else None

    def _sample(self, x: int, y: int, z: int, rot: int, fingers: int, key: int, *, time_ns: int) -> Sample:
        across_m, deep_m = self.options.xy_mm_per_count / 1000, self.options.z_mm_per_count / 1000
        curls = tuple((fingers >> shift & 3) / 3 for shift in (6, 4, 2, 0))
        return Sample(
            time_ns,
            # The receivers are ahead of the wearer, so the glove's "away from them" is our +z.
            position=(x * across_m, y * across_m, z * deep_m),
            orientation=about(FORWARD, math.radians(30 * rot)),
            curls=curls,
            gesture=gesture_of(curls),
            buttons=() if key == NO_KEY else (KEY_NAMES[key],),
            raw={"x": x, "y": y, "z": z, "rot": rot, "fingers": fingers, "key": key},
        )

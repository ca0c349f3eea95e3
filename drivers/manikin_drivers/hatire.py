"""Hatire, the Arduino head tracker: `AA AA`, a code, three angles, three translations, `55 55`."""

import struct

import msgspec

from manikin_drivers import opentrack_axes
from manikin_drivers.driver import Driver
from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.handshake import ScriptedProtocol, Step
from manikin_drivers.opentrack_axes import axis_list
from manikin_drivers.ports import SerialPort
from manikin_drivers.sample import Sample

_FRAME_BYTES = 30
_BEGIN, _END = b"\xaa\xaa", b"\x55\x55"
_BODY = "H6f"
_POSE_CODES = 1000  # codes below this count poses; the rest are status messages


class HatireOptions(msgspec.Struct, frozen=True):
    """The default order of the slots is opentrack's. Sketches differ."""

    angles: str = "yaw,roll,pitch"
    translation: str = "x,z,y"
    invert: str = ""
    big_endian: bool = False
    start: str = ""

    def __post_init__(self) -> None:
        if sorted(axis_list(self.angles)) != ["pitch", "roll", "yaw"]:
            raise ValueError(f"angles = '{self.angles}' must list yaw, pitch and roll once each")
        if sorted(axis_list(self.translation)) != ["x", "y", "z"]:
            raise ValueError(f"translation = '{self.translation}' must list x, y and z once each")
        opentrack_axes.check_inversions(self.invert)


class HatireProtocol(ScriptedProtocol, kw_only=True):
    options: HatireOptions
    measures_position: bool = False
    """Most sketches cannot, and fill the slots with zeros."""

    def script(self) -> list[Step]:
        return [Step(self.options.start.encode())] if self.options.start else []

    def frame_size(self, stream: bytes, start: int) -> int | None:
        if len(stream) - start < _FRAME_BYTES:
            return None if stream[start] == _BEGIN[0] else 0
        is_frame = stream.startswith(_BEGIN, start) and stream.startswith(_END, start + _FRAME_BYTES - len(_END))
        return _FRAME_BYTES if is_frame else 0

    def on_frame(self, frame: bytes, time_ns: int) -> list[Sample]:
        code, *values = struct.unpack_from((">" if self.options.big_endian else "<") + _BODY, frame, len(_BEGIN))
        if code >= _POSE_CODES:
            return []
        slots = axis_list(f"{self.options.angles},{self.options.translation}")
        pose = opentrack_axes.convert(dict(zip(slots, values, strict=True)), self.options.invert)
        if pose is None:
            self.rejected_bytes += _FRAME_BYTES
            return []
        self.heard(time_ns)
        self.measures_position = self.measures_position or any(values[3:])
        raw = {"code": code, "angles": values[:3], "translation": values[3:]}
        return [Sample(time_ns, position=pose[0] if self.measures_position else None, orientation=pose[1], raw=raw)]


class HatireBoard(Emulator):
    """Sends a start-up message, then poses in opentrack's default slots."""

    def __init__(self) -> None:
        self._greeting = _BEGIN + struct.pack("<H24s", 2000, b"Manikin emulator") + _END
        self._counter = -1

    def report(self, posture: Posture) -> bytes:
        greeting, self._greeting = self._greeting, b""
        self._counter = (self._counter + 1) % _POSE_CODES
        reading = opentrack_axes.reading_of(posture)
        values = (reading[slot] for slot in ("yaw", "roll", "pitch", "x", "z", "y"))
        return greeting + _BEGIN + struct.pack("<" + _BODY, self._counter, *values) + _END


DRIVER = Driver(
    protocol=HatireProtocol,
    options=HatireOptions,
    link=SerialPort(baud=115200),
    role="head",
    rate_hz=80.0,
    frame_bytes=_FRAME_BYTES,
    emulator=HatireBoard,
    arbitrary_heading=True,
)

"""5DT gloves: the Glove 5 on serial, and the Ultra on HID."""

import functools
import math
import operator
import struct
from typing import Literal

import msgspec

from manikin_drivers.driver import Driver
from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.geometry import clamp, from_angles
from manikin_drivers.gestures import gesture_of
from manikin_drivers.handshake import ScriptedProtocol, Step
from manikin_drivers.ports import HidPort, SerialPort
from manikin_drivers.protocol import Protocol
from manikin_drivers.sample import Sample

_HEADER, _FRAME_BYTES = 0x80, 9
_RESET, _STREAM, _ONE_REPORT, _RESET_DONE = b"A", b"D", b"C", b"\x55"
_TRAILERS = b"\x55\x01\x40\x00\x06"  # what wired and wireless gloves put after a frame
_LEVEL, _DEGREES_PER_COUNT = 128, 180 / 255

_ULTRA_REPORT = struct.Struct(">16H32x")
_ULTRA_SCALE = 4095
_KNUCKLES = (0, 3, 6, 9, 12)  # each finger's far joint is the next slot, and its spread the one after


def _checksum(values: bytes) -> int:
    return functools.reduce(operator.xor, values)


class Glove5Options(msgspec.Struct, frozen=True):
    tilt: bool = True


class Glove5Protocol(ScriptedProtocol, kw_only=True):
    """`80`, five bends, pitch, roll, and the XOR of those seven."""

    options: Glove5Options
    after_trailer: bool = False

    def script(self) -> list[Step]:
        return [Step(_RESET, 0.1), Step(_STREAM)]

    def on_close(self) -> None:
        self.outgoing += _RESET

    def frame_size(self, stream: bytes, start: int) -> int | None:
        if stream[start] != _HEADER:
            return int(stream[start] in _TRAILERS and self.in_step and not self.after_trailer)
        if len(frame := stream[start : start + _FRAME_BYTES]) < _FRAME_BYTES:
            return None
        return 0 if _checksum(frame[1:]) else _FRAME_BYTES

    def on_frame(self, frame: bytes, time_ns: int) -> list[Sample]:
        self.after_trailer = len(frame) == 1 and not self.next_step
        if len(frame) == 1:
            return []
        self.heard(time_ns)
        *bends, pitch, roll = frame[1:-1]
        curls = tuple(bend / 255 for bend in bends)
        tilt = from_angles(0.0, *(math.radians((count - _LEVEL) * _DEGREES_PER_COUNT) for count in (pitch, roll)))
        raw = {"bends": bends, "pitch": pitch, "roll": roll}
        orientation = tilt if self.options.tilt else None
        return [Sample(time_ns, orientation=orientation, curls=curls, gesture=gesture_of(curls), raw=raw)]


class Glove5(Emulator):
    def __init__(self) -> None:
        self._streaming = self._asked = False
        self._reply = b""

    def on_bytes(self, data: bytes) -> None:
        for command in (bytes([byte]) for byte in data):
            self._streaming = command == _STREAM or (self._streaming and command != _RESET)
            self._asked = self._asked or command == _ONE_REPORT
            self._reply = _RESET_DONE if command == _RESET else self._reply

    def report(self, posture: Posture) -> bytes:
        reply, is_due, self._reply, self._asked = self._reply, self._streaming or self._asked, b"", False
        tilts = [_LEVEL + angle / _DEGREES_PER_COUNT for angle in (posture.pitch_deg, posture.roll_deg)]
        values = bytes(round(clamp(count, 0, 255)) for count in (*(curl * 255 for curl in posture.curls), *tilts))
        return reply + (bytes([_HEADER, *values, _checksum(values)]) if is_due else b"")


class UltraOptions(msgspec.Struct, frozen=True):
    sensors: Literal[0, 5, 14] = 0
    """0 takes the glove for the smaller model while its far joints read nothing."""


class UltraProtocol(Protocol, kw_only=True):
    """A report has no marker, so only its edges frame it: each call must hold whole reports."""

    options: UltraOptions

    def on_bytes(self, data: bytes, time_ns: int) -> list[Sample]:
        reports = [] if len(data) % _ULTRA_REPORT.size else _ULTRA_REPORT.iter_unpack(data)
        samples = [self._sample(values, time_ns) for values in reports if max(values) <= _ULTRA_SCALE]
        self.rejected_bytes += len(data) - len(samples) * _ULTRA_REPORT.size
        return samples

    def _sample(self, values: tuple[int, ...], time_ns: int) -> Sample:
        sensors = self.options.sensors or (14 if any(values[slot + 1] for slot in _KNUCKLES) else 5)
        joints = 2 if sensors == 14 else 1
        curls = tuple(sum(values[slot : slot + joints]) / (joints * _ULTRA_SCALE) for slot in _KNUCKLES)
        return Sample(time_ns, curls=curls, gesture=gesture_of(curls), raw={"sensors": list(values)})


class Ultra(Emulator):
    def report(self, posture: Posture) -> bytes:
        values = [0] * 16
        for slot, curl in zip(_KNUCKLES, posture.curls, strict=True):
            values[slot] = round(curl * _ULTRA_SCALE)
            values[slot + 1] = values[slot] if self.options.sensors == 14 else 0
        return _ULTRA_REPORT.pack(*values)


# In the product id, bit 0 is the left hand and bit 4 the smaller model. The wireless kit's ports add 2 and 6.
_ULTRA_MODELS = {
    f"5d70:{left + small + wireless:04x}": {
        "role": "left_hand" if left else "right_hand",
        "sensors": 5 if small else 14,
    }
    for left in (0, 1)
    for small in (0, 0x10)
    for wireless in (0, 2, 6)
}

DRIVER = Driver(
    format="glove5",
    protocol=Glove5Protocol,
    options=Glove5Options,
    link=SerialPort(baud=19200),
    role="right_hand",
    rate_hz=100.0,
    frame_bytes=_FRAME_BYTES,
    emulator=Glove5,
    roll_only=True,
    other_formats=[
        Driver(
            format="ultra",
            protocol=UltraProtocol,
            options=UltraOptions,
            link=HidPort(usb=",".join(_ULTRA_MODELS)),
            models=_ULTRA_MODELS,
            role="right_hand",
            rate_hz=75.0,
            frame_bytes=_ULTRA_REPORT.size,
            emulator=Ultra,
        )
    ],
)

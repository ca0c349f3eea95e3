"""The Relativty headset: a HID report with a quaternion, in one of two firmwares' forms."""

import struct
from typing import Literal

import msgspec

from manikin_drivers.axes import axes_named, from_w_first, int16, is_unit, to_w_first
from manikin_drivers.driver import Driver
from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.ports import HidPort
from manikin_drivers.protocol import FramedProtocol
from manikin_drivers.sample import Sample

_REPORT_ID, _REPORT_BYTES = 1, 64
_LAYOUTS = {"mpu9250": (struct.Struct("<x4f"), 1), "mpu6050": (struct.Struct(">xh2xh2xh2xh2x"), 16384)}
_AXES = {"mpu9250": "right,up,back", "mpu6050": "right,down,forward"}


class RelativtyOptions(msgspec.Struct, frozen=True):
    firmware: Literal["auto", "mpu6050", "mpu9250"] = "auto"
    axes: str = ""
    """For a board that is not mounted as the firmware's own driver expects."""

    def __post_init__(self) -> None:
        axes_named(self.axes or _AXES["mpu9250"])


class RelativtyProtocol(FramedProtocol, kw_only=True):
    options: RelativtyOptions
    heard_firmware: str = "mpu9250"

    def frame_size(self, stream: bytes, start: int) -> int | None:
        if stream[start] != _REPORT_ID:
            return 0
        report = stream[start : start + _REPORT_BYTES]
        return None if len(report) < _REPORT_BYTES else _REPORT_BYTES if self._reading(report) else 0

    def on_frame(self, frame: bytes, time_ns: int) -> list[Sample]:
        reading = self._reading(frame)
        assert reading
        self.heard_firmware, values = reading
        orientation = axes_named(self.options.axes or _AXES[self.heard_firmware]).rotation(from_w_first(values))
        return [Sample(time_ns, orientation=orientation, raw={"firmware": self.heard_firmware, "quaternion": values})]

    def _reading(self, report: bytes) -> tuple[str, list[float]] | None:
        """No flag tells the firmwares apart, so it is whichever gives a unit quaternion. The last heard wins a tie."""
        for firmware in (
            (self.heard_firmware, *_LAYOUTS) if self.options.firmware == "auto" else [self.options.firmware]
        ):
            layout, one = _LAYOUTS[firmware]
            if is_unit(values := [value / one for value in layout.unpack_from(report)]):
                return firmware, values
        return None


class RelativtyBoard(Emulator):
    def report(self, posture: Posture) -> bytes:
        firmware = "mpu6050" if self.options.firmware == "auto" else self.options.firmware
        layout, one = _LAYOUTS[firmware]
        values = to_w_first(axes_named(self.options.axes or _AXES[firmware]).own_rotation(posture.orientation))
        packed = layout.pack(*(values if one == 1 else [int16(value * one) for value in values]))
        return (bytes([_REPORT_ID]) + packed[1:]).ljust(_REPORT_BYTES, b"\xcd")


DRIVER = Driver(
    protocol=RelativtyProtocol,
    options=RelativtyOptions,
    link=HidPort(usb="1209:0009", usage_page=0xFF00),
    role="head",
    rate_hz=100.0,
    frame_bytes=_REPORT_BYTES,
    emulator=RelativtyBoard,
    arbitrary_heading=True,
)

"""The Razor AHRS head tracker, which sends lines like `#YPR=90.00,-10.00,0.50`.

Its positive angles turn right, look up and drop the right ear. `manikin hil contract razor` checks this driver.
"""

import math
import re

from manikin_drivers import Driver, Emulator, FramedProtocol, Posture, Sample, SerialPort, from_angles

ANGLE = rb"(-?\d{1,3}\.\d\d)"
LINE = re.compile(rb"#YPR=%s,%s,%s\r\n" % (ANGLE, ANGLE, ANGLE))
LONGEST_LINE = 30
TEXT_STREAM = b"#ot#o1"
SILENCE_NS = 1_000_000_000


class RazorProtocol(FramedProtocol, kw_only=True):
    def on_open(self, time_ns: int) -> None:
        super().on_open(time_ns)
        self.on_timer(time_ns)

    def on_timer(self, time_ns: int) -> None:
        """Opening the port reboots the board, so a silent one is asked again."""
        self.outgoing += TEXT_STREAM
        self.timer_ns = time_ns + SILENCE_NS

    def frame_size(self, stream: bytes, start: int) -> int | None:
        if line := LINE.match(stream, start):
            return len(line[0])
        rest = stream[start : start + LONGEST_LINE]
        may_become_one = rest.startswith(b"#") and b"\n" not in rest and len(rest) < LONGEST_LINE
        return None if may_become_one else 0

    def on_frame(self, frame: bytes, time_ns: int) -> list[Sample]:
        self.timer_ns = time_ns + SILENCE_NS
        yaw, pitch, roll = map(float, frame[5:].split(b","))
        orientation = from_angles(math.radians(-yaw), math.radians(pitch), math.radians(-roll))
        return [Sample(time_ns, orientation=orientation, raw={"yaw": yaw, "pitch": pitch, "roll": roll})]


class RazorBoard(Emulator):
    """One that an earlier program has left switched off."""

    streaming = False

    def on_bytes(self, data: bytes) -> None:
        self.streaming = self.streaming or b"#o1" in data

    def report(self, posture: Posture) -> bytes:
        line = f"#YPR={-posture.yaw_deg:.2f},{posture.pitch_deg:.2f},{-posture.roll_deg:.2f}\r\n"
        return line.encode() if self.streaming else b""


DRIVER = Driver(
    protocol=RazorProtocol,
    emulator=RazorBoard,
    link=SerialPort(baud=57600),
    role="head",
    rate_hz=50,
    frame_bytes=24,
    arbitrary_heading=True,
)

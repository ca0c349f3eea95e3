"""Flock records: 14-bit words in 7-bit bytes. Only a record's first byte has its top bit set."""

from typing import Annotated, Any, Literal

import msgspec

from manikin_drivers.axes import FORWARD_RIGHT_DOWN, METRES_PER_INCH, from_w_first, from_zyx_degrees, is_unit
from manikin_drivers.geometry import conjugate
from manikin_drivers.handshake import ScriptedProtocol, Step
from manikin_drivers.hemisphere import HEMISPHERES, Hemisphere
from manikin_drivers.sample import Sample

MOST_BIRDS = 14
PHASING_BIT, FULL_SCALE = 0x80, 32768
STREAM, ONE_RECORD, SET, HEMISPHERE, TO_BIRD = 0x40, 0x42, 0x50, 0x4C, 0xF0
AUTO_CONFIGURE, GROUP_MODE, POSITION_RANGE = 0x32, 0x23, 0x03
RECORDS = {"position_angles": 0x59, "position_quaternion": 0x5D, "position": 0x56, "angles": 0x57, "quaternion": 0x5C}
"""Each name lists the record's parts in order, and gives the command that selects it."""

_WORDS = {"position": 3, "angles": 3, "quaternion": 4}
_QUIET_S = 0.65  # before and after auto-configuring


class FlockOptions(msgspec.Struct, frozen=True):
    birds: Annotated[int, msgspec.Meta(ge=1, le=MOST_BIRDS)] = 1
    """The units on the bus, an extended-range controller among them."""
    group: bool = True
    """False for one bird whose switches are set to stand alone."""
    record: Literal["position_angles", "position_quaternion", "position", "angles", "quaternion"] = "position_angles"
    hemisphere: Hemisphere = "forward"
    range_in: Literal[36, 72, 144] = 36
    conjugate: bool = True

    def __post_init__(self) -> None:
        if self.birds > 1 and not self.group:
            raise ValueError("several birds need group = true")


class FlockProtocol(ScriptedProtocol, kw_only=True):
    options: FlockOptions

    def script(self) -> list[Step]:
        options = self.options
        axis, sign = HEMISPHERES[options.hemisphere]
        commands = [[RECORDS[options.record]], [HEMISPHERE, 6 * axis, sign < 0]]
        commands += [[SET, POSITION_RANGE, 1, 0]] * (options.range_in == 72)
        if not options.group:
            steps = [Step(bytes([ONE_RECORD]), 0.1), *(Step(bytes(command), 0.02) for command in commands)]
            return [*steps, Step(bytes([STREAM]))]
        addresses = range(2 if options.range_in == 144 else 1, options.birds + 1)  # the controller has no sensor
        return [
            Step(bytes([ONE_RECORD]), _QUIET_S),
            Step(bytes([SET, AUTO_CONFIGURE, options.birds]), _QUIET_S),
            Step(bytes([SET, GROUP_MODE, 1]), 0.02),
            *(Step(bytes([TO_BIRD + address, *command]), 0.02) for address in addresses for command in commands),
            Step(bytes([STREAM])),
        ]

    def on_close(self) -> None:
        self.outgoing += bytes([ONE_RECORD])

    def frame_size(self, stream: bytes, start: int) -> int | None:
        size = 2 * sum(_WORDS[part] for part in self.options.record.split("_")) + self.options.group
        record = stream[start : start + size]
        if record[0] < PHASING_BIT or max(record[1:], default=0) >= PHASING_BIT:
            return 0
        if len(record) < size:
            return None
        fields = self._fields(record)
        is_turn = is_unit(fields.get("quaternion", [1])) and abs(fields.get("angles", [0, 0])[1]) <= 90.1
        return size if is_turn and 1 <= fields["bird"] <= MOST_BIRDS else 0

    def on_frame(self, frame: bytes, time_ns: int) -> list[Sample]:
        self.heard(time_ns)
        fields, position, turn = self._fields(frame), None, None
        if "position" in fields:
            position = FORWARD_RIGHT_DOWN.vector(fields["position"], METRES_PER_INCH)
        if "angles" in fields:
            turn = from_zyx_degrees(*fields["angles"])
        if "quaternion" in fields:
            turn = from_w_first(fields["quaternion"])
            turn = conjugate(turn) if self.options.conjugate else turn
        return [Sample(time_ns, fields["bird"], position, turn and FORWARD_RIGHT_DOWN.rotation(turn), raw=fields)]

    def _fields(self, record: bytes) -> dict[str, Any]:
        pairs = zip(record[0::2], record[1::2], strict=False)
        words = [((high << 9 | (low & 0x7F) << 2) + FULL_SCALE) % 65536 - FULL_SCALE for low, high in pairs]
        fields: dict[str, Any] = {"bird": record[-1] if self.options.group else 1, "words": words}
        scales, start = {"position": self.options.range_in, "angles": 180, "quaternion": 1}, 0
        for part in self.options.record.split("_"):
            fields[part] = [word * scales[part] / FULL_SCALE for word in words[start : start + _WORDS[part]]]
            start += _WORDS[part]
        return fields

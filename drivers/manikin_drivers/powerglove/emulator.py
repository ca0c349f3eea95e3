"""A Power Glove behind a Menelli box, with the habits of both."""

import random
import struct
from collections import deque

from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.geometry import ZERO, clamp, subtract
from manikin_drivers.powerglove.protocol import HEADER, KEY_NAMES, NO_KEY

_KEY_CODES = {name: code for code, name in KEY_NAMES.items()}
_METRES_PER_COUNT = (0.003, 0.003, 0.014)
_HYSTERESIS_COUNTS = 2


class MenelliBox(Emulator):
    """`streaming=False` waits to be asked, as a PGSI may: its state at power-up is not documented.

    Spikes last one frame here. A real glove's can trail off over two or three.
    """

    def __init__(self, *, streaming: bool = True, spike_chance: float = 0.02) -> None:
        self._streaming = streaming
        self._spike_chance = spike_chance
        self._random = random.Random(0)
        self._commands: deque[str] = deque(maxlen=16)
        self._hysteresis = True
        self._centre = ZERO
        self._held_xy = [0, 0]
        self._flexed = False
        self._frames_since_spike = 0

    def on_bytes(self, data: bytes) -> None:
        self._commands.extend(data.decode("latin-1"))

    def report(self, posture: Posture) -> bytes:
        command = self._commands.popleft() if self._commands else ""
        self._streaming = {"C": True, "R": False}.get(command, self._streaming)
        self._hysteresis = {"+": True, "-": False}.get(command, self._hysteresis)
        payload = struct.pack(
            "bbbBBB",
            *self._counts(posture),
            round(-posture.roll_deg / 30) % 12,
            self._fingers(posture),
            _KEY_CODES.get(posture.button, NO_KEY),
        )
        if self._streaming:
            return bytes([HEADER]) + payload
        return payload if command == "?" else b""

    def _counts(self, posture: Posture) -> list[int]:
        if posture.button == "center":
            self._centre, self._held_xy = posture.position, [0, 0]
        offset = subtract(posture.position, self._centre)
        counts = [round(metres / step) for metres, step in zip(offset, _METRES_PER_COUNT, strict=True)]
        self._frames_since_spike += 1
        if not posture.button and self._frames_since_spike > 3 and self._random.random() < self._spike_chance:
            counts[self._random.randrange(2)] += self._random.choice((-1, 1)) * self._random.randint(10, 40)
            self._frames_since_spike = 0
        slack = _HYSTERESIS_COUNTS if self._hysteresis else 0
        for axis, held in enumerate(self._held_xy):
            counts[axis] = self._held_xy[axis] = int(clamp(held, counts[axis] - slack, counts[axis] + slack))
        return [int(clamp(count, -128, 127)) for count in counts]

    def _fingers(self, posture: Posture) -> int:
        """The glove learns each finger's range from a flex, and reads fully bent until then."""
        self._flexed = self._flexed or min(posture.curls[1:4]) > 0.7
        thumb, index, middle, ring = (round(curl * 3) if self._flexed else 3 for curl in posture.curls[:4])
        return thumb << 6 | index << 4 | middle << 2 | ring

"""LucidGloves and other OpenGloves firmware: a line of text for each reading, and a line of force in answer."""

import re
from typing import Annotated, Literal

import msgspec

from manikin_drivers.driver import Driver
from manikin_drivers.emulation.motion import Emulator, Posture
from manikin_drivers.geometry import clamp
from manikin_drivers.gestures import gesture_of
from manikin_drivers.ports import SerialPort
from manikin_drivers.protocol import Protocol
from manikin_drivers.sample import Sample

_FINGERS = "ABCDE"
_BUTTONS = {"H": "stick", "I": "trigger", "J": "a", "K": "b", "L": "grab", "M": "pinch", "N": "menu", "O": "calibrate"}
_LEGACY_KEYS = "ABCDEFGHIJKLM"
_LEGACY = re.compile(r"\d{1,5}(?:&\d{1,5}){12}")
_FIELD = re.compile(r"([A-Z]|\([A-Z]{2,3}\))(\d{0,5})")
_ALPHA = re.compile(f"(?:{_FIELD.pattern})+")
_LONGEST_LINE = 400
_AVR_SCALE, _ESP32_SCALE = 1023, 4095
_FULL_FORCE = 1000
_FREE = (0,) * len(_FINGERS)
_NUDGE_NS = 100_000_000  # if our answer is lost, the firmware would wait a second for it


class LucidOptions(msgspec.Struct, frozen=True):
    encoding: Literal["auto", "alpha", "legacy"] = "auto"
    full_scale: Annotated[int, msgspec.Meta(ge=0, le=65535)] = 0
    """0 tells an AVR's 1023 from an ESP32's 4095 by the readings."""
    force_feedback: bool = True


class LucidProtocol(Protocol, kw_only=True):
    options: LucidOptions
    line: bytes = b""
    overlong: bool = False
    heard_encoding: str = ""
    guessed_scale: int = _ESP32_SCALE
    forces: tuple[int, ...] = _FREE

    def on_open(self, time_ns: int) -> None:
        self.rejected_bytes += len(self.line)
        self.line, self.overlong, self.heard_encoding = b"", False, ""
        self.on_timer(time_ns)

    def on_timer(self, time_ns: int) -> None:
        self.outgoing = self._answer()
        self.timer_ns = time_ns + (_NUDGE_NS if self.heard_encoding else 10 * _NUDGE_NS)

    def on_finger_stops(self, curls: tuple[float, ...]) -> None:
        if self.options.force_feedback:
            self.forces = tuple(round((1 - clamp(curl, 0.0, 1.0)) * _FULL_FORCE) for curl in curls)

    def on_close(self) -> None:
        self.forces = _FREE
        self.outgoing = self._answer()

    def on_bytes(self, data: bytes, time_ns: int) -> list[Sample]:
        *lines, rest = (self.line + data).split(b"\n")
        samples = []
        for line in lines:
            fields = (
                None if self.overlong or len(line) > _LONGEST_LINE else self._fields(line.strip().decode("latin-1"))
            )
            self.overlong = False
            if fields and (sample := self._sample(fields, time_ns)):
                samples.append(sample)
            elif not (fields and "Z" in fields):  # that line only describes the glove
                self.rejected_bytes += len(line) + 1
        if len(rest) > _LONGEST_LINE:
            self.rejected_bytes += len(rest)
            rest, self.overlong = b"", True
        self.line = rest
        if lines:  # one answer for all that came together, or a firmware that never waits would fall behind
            self.on_timer(time_ns)
        return samples

    def _answer(self) -> bytes:
        """All five, always: the firmware frees any finger that a line leaves out."""
        encoding = self.heard_encoding or self.options.encoding
        if encoding == "auto":
            return b"\n"
        if encoding == "legacy":
            return "&".join(map(str, self.forces)).encode() + b"\n"
        return "".join(f"{key}{force}" for key, force in zip(_FINGERS, self.forces, strict=True)).encode() + b"\n"

    def _fields(self, line: str) -> dict[str, int | bool] | None:
        """In the alpha encoding's terms: a button is there only while it is held."""
        if self.options.encoding != "alpha" and _LEGACY.fullmatch(line):
            numbers = dict(zip(_LEGACY_KEYS, map(int, line.split("&")), strict=True))
            self.heard_encoding = "legacy"
            return {key: key in _BUTTONS or number for key, number in numbers.items() if number or key not in _BUTTONS}
        if self.options.encoding != "legacy" and _ALPHA.fullmatch(line):
            fields = {key.strip("()"): int(digits) if digits else True for key, digits in _FIELD.findall(line)}
            self.heard_encoding = "alpha" if _readings(fields) else self.heard_encoding
            return fields
        return None

    def _sample(self, fields: dict[str, int | bool], time_ns: int) -> Sample | None:
        readings, numbers = _readings(fields), _numbers(fields)
        if not readings or max(numbers.values()) > (self.options.full_scale or _ESP32_SCALE):
            return None
        # A centred stick, which the firmware sends even if none is fitted, gives the scale away.
        if max(numbers.values()) > _AVR_SCALE:
            self.guessed_scale = _ESP32_SCALE
        elif all(abs(numbers.get(key, 0) / _AVR_SCALE - 0.5) < 0.15 for key in "FG"):
            self.guessed_scale = _AVR_SCALE
        scale = self.options.full_scale or self.guessed_scale

        def about_middle(key: str) -> float:
            return 2 * numbers[key] / scale - 1 if key in numbers else 0.0

        curls, splay_keys = tuple(reading / scale for reading in readings), [f"{finger}B" for finger in _FINGERS]
        return Sample(
            time_ns,
            curls=curls,
            gesture=gesture_of(curls),
            buttons=tuple(name for key, name in _BUTTONS.items() if key in fields),
            stick=(about_middle("F"), about_middle("G")) if "F" in numbers and "G" in numbers else None,
            splay=tuple(map(about_middle, splay_keys)) if any(key in numbers for key in splay_keys) else None,
            raw=fields,
        )


def _numbers(fields: dict[str, int | bool]) -> dict[str, int]:
    return {key: value for key, value in fields.items() if value is not True}


def _readings(fields: dict[str, int | bool]) -> list[float]:
    """Each finger's own, or the mean of its joints'. Empty unless all five are there."""
    numbers, readings = _numbers(fields), []
    for finger in _FINGERS:
        keys = [finger] if finger in numbers else [key for key in numbers if len(key) == 3 and key[:2] == f"{finger}A"]
        if not keys:
            return []
        readings.append(sum(numbers[key] for key in keys) / len(keys))
    return readings


class LucidGlove(Emulator):
    """An ESP32 with force feedback. It waits up to a second for each answer, and its servos stop the fingers."""

    def __init__(self) -> None:
        self._greeting = b"ets Jul 29 2019 12:21:46\r\n\r\nrst:0x1 (POWERON_RESET),boot:0x13\r\n"
        self._heard = b""
        self._stops = [1.0] * len(_FINGERS)
        self._waiting_since_s: float | None = None

    def on_bytes(self, data: bytes) -> None:
        *lines, self._heard = (self._heard + data)[-_LONGEST_LINE:].split(b"\n")
        for line in lines:
            self._waiting_since_s = None
            if len(line) < 5:
                continue
            if self.options.encoding == "legacy":
                forces = dict(zip(_FINGERS, re.findall(r"\d+", line.decode("latin-1")), strict=False))
            else:
                forces = dict(re.findall(r"([A-E])(\d+)", line.decode("latin-1")))
            self._stops = [1 - min(1.0, int(forces.get(key, 0)) / _FULL_FORCE) for key in _FINGERS]

    def report(self, posture: Posture) -> bytes:
        if self._waiting_since_s is not None and posture.time_s - self._waiting_since_s < 1:
            return b""
        greeting, self._greeting, self._waiting_since_s = self._greeting, b"", posture.time_s
        scale = self.options.full_scale or _ESP32_SCALE
        numbers = [*(round(curl * scale) for curl in map(min, posture.curls, self._stops)), scale // 2, scale // 2]
        held = "".join(key for key, name in _BUTTONS.items() if name == posture.button)
        if self.options.encoding == "legacy":
            line = "&".join(str(number) for number in (*numbers, *(int(key == held) for key in "HIJKLM")))
        else:
            line = "".join(f"{key}{number}" for key, number in zip("ABCDEFG", numbers, strict=True)) + held
        return greeting + line.encode() + b"\n"


DRIVER = Driver(
    protocol=LucidProtocol,
    options=LucidOptions,
    link=SerialPort(baud=115200),
    role="right_hand",
    rate_hz=100.0,
    frame_bytes=36,
    emulator=LucidGlove,
    force_feedback=True,
    buttons=tuple(_BUTTONS.values()),
    bindings={"a": "teleport", "stick": "teleport", "b": "recentre"},
)

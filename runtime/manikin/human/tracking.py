"""Samples to poses in the play space: the wearer's own room, with its origin on the floor under the head."""

import msgspec

from manikin.human.body import on_side
from manikin_drivers.driver import Driver
from manikin_drivers.geometry import (
    IDENTITY,
    RIGHT,
    UP,
    ZERO,
    Pose,
    Quat,
    Vec3,
    about,
    add,
    facing,
    heading_rad,
    multiply,
    subtract,
)
from manikin_drivers.gestures import NO_GESTURE
from manikin_drivers.sample import Sample

# From between the eyes, for the right side.
SHOULDER: Vec3 = (0.18, -0.22, 0.08)
HAND_ANCHOR: Vec3 = (0.18, -0.35, -0.40)

# A mouse's hand sits under its pointer and tilts up, so that it does not hide what it points at.
_UNDER_POINTER = Pose((0.03, -0.10, 0.0), about(RIGHT, 0.45))

_CLOSED_CURL, _LOOSE_CURL, _STRAIGHT_CURL = 0.6, 0.4, 0.2


class Tracked(msgspec.Struct):
    """A sensor's latest pose. What it does not measure stays at its centre."""

    sensed: Pose | None = None
    from_centre: Pose = Pose()

    def take(self, sample: Sample, driver: Driver) -> None:
        if sample.position is None and sample.orientation is None:
            return
        is_first = self.sensed is None
        self.sensed = Pose(sample.position or ZERO, sample.orientation or IDENTITY)
        if is_first and driver.arbitrary_heading:
            self.recentre()

    def recentre(self) -> None:
        """A turn about the vertical only, so that the horizon stays level however the head is held."""
        if self.sensed:
            self.from_centre = Pose(self.sensed.position, about(UP, heading_rad(self.sensed.orientation))).inverse()

    def around(self, centre: Vec3) -> Pose:
        offset = self.from_centre.compose(self.sensed) if self.sensed else Pose()
        return Pose(add(centre, offset.position), offset.orientation)


class HandTracking(msgspec.Struct):
    side: str
    anchor_eyes: Vec3
    """Where the eyes were when the hand was last anchored."""
    tracked: Tracked = msgspec.field(default_factory=Tracked)
    curls: tuple[float, ...] | None = None
    gesture: str = NO_GESTURE
    anchored: bool = False
    seen_open: bool = False
    """Until then the fingers are not trusted: a Power Glove's read as bent until they have been flexed."""
    closed: bool = False

    @property
    def present(self) -> bool:
        return self.tracked.sensed is not None or self.curls is not None

    def take_curls(self, curls: tuple[float, ...]) -> None:
        # The little finger follows the ring finger where it has no sensor.
        self.curls = (curls + curls[-1:] * 4)[:5]
        less, more = sorted(self.curls[1:3])
        if more <= _LOOSE_CURL:
            self.seen_open, self.closed = True, False
        elif less <= _STRAIGHT_CURL:
            self.closed = False
        elif less >= _CLOSED_CURL and self.seen_open:
            self.closed = True

    def palm_and_aim(self, driver: Driver, head: Pose) -> tuple[Pose, Pose]:
        """The aim points along its -z, from somewhere that is not behind what the hand presses on."""
        if driver.follows_head:
            pointer = head.compose(self.tracked.sensed or Pose(HAND_ANCHOR))
            return pointer.compose(_UNDER_POINTER), Pose(head.position, pointer.orientation)
        palm = self.tracked.around(add(self.anchor_eyes, on_side(self.side, HAND_ANCHOR)))
        if not driver.roll_only:
            return palm, palm
        shoulder = add(self.anchor_eyes, on_side(self.side, SHOULDER))
        along_arm: Quat = facing(subtract(palm.position, shoulder))
        return Pose(palm.position, multiply(along_arm, palm.orientation)), Pose(shoulder, along_arm)

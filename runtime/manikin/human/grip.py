"""A thing in the hand. It is welded there, because one held by friction creeps out."""

import msgspec

from manikin.hand_skeleton import BEND_RANGE_RAD, BONES_PER_FINGER, FINGER_COUNT, bends_for, curls_for
from manikin.physics.hand import HandBody, Nearby
from manikin.ticks import TICK_S
from manikin_drivers.geometry import ZERO, Pose, Vec3, add, clamp, length, limited, subtract

_FIST_RAD = bends_for((1.0,) * FINGER_COUNT)
_CURL_PER_TICK = 0.03
_FINGER_CLEARANCE_M = 0.004  # fingers trail their command, so they are stopped a little early
_SETTLING_TICKS = 45
_FARTHEST_DRAWN_M = 0.15
_LEAST_STOP = 0.3  # a finger that was stopped straighter could not show that it had opened


class Grip(msgspec.Struct):
    body_id: int
    placings: int
    """The picture's count when it was taken. A script that places it again takes it away."""
    pose: Pose
    """Of the thing, in the palm's frame."""
    still_to_go: Vec3
    """It is drawn in until it touches the hand: few devices can place a hand that exactly."""
    bend_limits_rad: tuple[float, ...]
    """Each finger closes until it meets the thing."""
    settled_ticks: int = 0
    pin: Vec3 | None = None
    """A jointed thing is held by this one point of it, and turns as its joints let it."""

    @classmethod
    def take(cls, nearby: Nearby, placings: int, thing: Pose, hand: HandBody, *, pinned: bool) -> "Grip":
        to_palm = hand.pose().inverse()
        # What is already between the fingers stays where it is.
        to_go = subtract(nearby.held_at, to_palm.apply(nearby.point)) if nearby.distance_m > 0 else ZERO
        pin = thing.inverse().apply(nearby.point) if pinned else None
        # A pointer's hand stays where it is, and works a distant handle from there.
        to_go = ZERO if pinned and length(to_go) > _FARTHEST_DRAWN_M else to_go
        return cls(nearby.id, placings, to_palm.compose(thing), to_go, hand.bends_rad(), pin=pin)

    def limit(self, bends_rad: tuple[float, ...]) -> tuple[float, ...]:
        return tuple(map(min, bends_rad, self.bend_limits_rad))

    def finger_stops(self) -> tuple[float, ...]:
        """For force feedback."""
        return tuple([max(_LEAST_STOP, round(curl, 3)) for curl in curls_for(self.bend_limits_rad)])

    @property
    def arriving(self) -> bool:
        return self.still_to_go != ZERO

    def advance(self, hand: HandBody) -> None:
        if self.arriving:
            speed_m_s = min(2.0, 0.2 + 8 * length(self.still_to_go))
            move = limited(self.still_to_go, speed_m_s * TICK_S)
            self.pose = Pose(add(self.pose.position, move), self.pose.orientation)
            self.still_to_go = subtract(self.still_to_go, move)
        elif self.settled_ticks < _SETTLING_TICKS:
            self.settled_ticks += 1
            gaps_m = hand.finger_gaps_m(self.body_id, _FINGER_CLEARANCE_M)
            ways = [-1 if gap_m < -_FINGER_CLEARANCE_M else 0 if gap_m < _FINGER_CLEARANCE_M else 1 for gap_m in gaps_m]
            self.bend_limits_rad = tuple(
                clamp(limit + ways[hinge // BONES_PER_FINGER] * _CURL_PER_TICK * full, 0.0, BEND_RANGE_RAD[1])
                for hinge, (limit, full) in enumerate(zip(self.bend_limits_rad, _FIST_RAD, strict=True))
            )

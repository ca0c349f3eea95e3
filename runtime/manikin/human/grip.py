"""A thing in the hand. It is welded there, because one held by friction creeps out."""

import msgspec

from manikin.hand_skeleton import BONES_PER_FINGER, FINGER_COUNT, bends_for
from manikin.physics.hand import HandBody
from manikin.physics.model import GRASP_POINT
from manikin.ticks import TICK_S
from manikin_drivers.geometry import ZERO, Pose, Vec3, add, clamp, length, limited, subtract

_CURL_PER_TICK = 0.03
_FINGER_CLEARANCE_M = 0.004  # fingers trail their command, so they are stopped a little early
_SETTLING_TICKS = 45


class Grip(msgspec.Struct):
    body_id: int
    placings: int
    """The picture's count when it was taken. A script that places it again takes it away."""
    pose: Pose
    """Of the thing, in the palm's frame."""
    still_to_go: Vec3
    """It is drawn in until it touches the palm: few devices can place a hand that exactly."""
    curl_limits: list[float]
    settled_ticks: int = 0

    @classmethod
    def take(cls, body_id: int, placings: int, thing: Pose, nearest: Vec3, hand: HandBody) -> "Grip":
        to_palm = hand.pose().inverse()
        full_bends, bends = bends_for((1.0,) * FINGER_COUNT), hand.bends_rad()
        curls = [bends[i] / full_bends[i] for i in range(0, len(bends), BONES_PER_FINGER)]
        return cls(body_id, placings, to_palm.compose(thing), subtract(GRASP_POINT, to_palm.apply(nearest)), curls)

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
            for finger, gap_m in enumerate(hand.finger_gaps_m(self.body_id, _FINGER_CLEARANCE_M)):
                change = -1 if gap_m < -_FINGER_CLEARANCE_M else 0 if gap_m < _FINGER_CLEARANCE_M else 1
                self.curl_limits[finger] = clamp(self.curl_limits[finger] + change * _CURL_PER_TICK, 0.0, 1.0)

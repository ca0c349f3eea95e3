"""The real person as the devices know them: which sensor is what, and where it is in the play space."""

from collections.abc import Mapping

import msgspec

from manikin.device_input import DeviceInput
from manikin.frame import SIDES
from manikin.human.controls import Controls
from manikin.human.fingers import Fingers
from manikin.human.tracking import HandTracking, Tracked, upright
from manikin.rig import DESKTOP, Rig, RoleSources, Source, built_in_roles
from manikin_drivers.driver import Action, Driver
from manikin_drivers.geometry import Pose
from manikin_drivers.sample import Sample


class WearerState(msgspec.Struct):
    hands: dict[str, HandTracking]
    head: Tracked = msgspec.field(default_factory=Tracked)
    room: Pose = Pose()
    controls: dict[str, dict[int, Controls]] = {}
    """By device and sensor."""
    desktop_took_over: bool = False


def hand_sides(rig: Rig) -> list[str]:
    return [side for side in SIDES if rig.roles.get(f"{side}_hand", RoleSources()) != RoleSources()]


def _share_origin(sensors: list[tuple[Tracked, Pose]], *, turned: bool) -> None:
    """Puts the first sensor that has been heard at its centre and, if `turned`, makes its heading forward."""
    heard = [(tracked, tracked.sensed, centre) for tracked, centre in sensors if tracked.sensed]
    for tracked, _, _ in heard:
        _, sensed, centre = heard[0]
        tracked.origin = centre.compose((upright(sensed) if turned else Pose(sensed.position)).inverse())


class Wearer:
    def __init__(self, rig: Rig, devices: Mapping[str, DeviceInput]) -> None:
        self.eyes = Pose((0.0, rig.viewer.eye_height_m, 0.0))
        """Where a centred head is."""
        self.state = WearerState({side: HandTracking(side, self.eyes) for side in hand_sides(rig)})
        self._rig, self._devices = rig, devices
        self._desktop = rig.device_with(DESKTOP)
        self._taken_over_roles = rig.roles | (built_in_roles(self._desktop) if self._desktop else {})

    def role(self, name: str) -> RoleSources:
        return (self._taken_over_roles if self.state.desktop_took_over else self._rig.roles).get(name, RoleSources())

    def source_of(self, side: str) -> Source:
        """What gives a hand its pose or, failing that, its fingers."""
        role = self.role(f"{side}_hand")
        source = role.pose or role.fingers
        assert source is not None
        return source

    def driver_of(self, side: str) -> Driver:
        return self._devices[self.source_of(side).device].driver

    def force_glove(self, side: str) -> Source | None:
        source = self.role(f"{side}_hand").fingers
        return source if source and self._devices[source.device].driver.force_feedback else None

    def is_stale(self, source: Source) -> bool:
        return self._devices[source.device].is_stale(source.sensor)

    def head(self) -> Pose:
        return self.state.head.in_play_space(self.eyes, self.state.room)

    def palm_and_aim(self, side: str, head: Pose) -> tuple[Pose, Pose]:
        return self.state.hands[side].palm_and_aim(self.driver_of(side), head, self.state.room)

    def accepts(self, device: str, sample: Sample) -> bool:
        """Once the desktop has taken over, which this notices, no other device counts."""
        state, is_desktop = self.state, self._desktop is not None and device == self._desktop.name
        if self._rig.desktop_takes_over and is_desktop and sample.buttons and not state.desktop_took_over:
            hands = {side: HandTracking(side, self.eyes, fingers=Fingers(seen_open=True)) for side in state.hands}
            self.state = WearerState(hands, desktop_took_over=True)
        return is_desktop or not state.desktop_took_over

    def take_poses(self, source: Source, sample: Sample) -> None:
        driver = self._devices[source.device].driver
        if self.role("head").pose == source:
            self.state.head.take(sample, driver)
        for side, tracking in self.state.hands.items():
            if self.role(f"{side}_hand").pose == source:
                tracking.tracked.take(sample, driver)
                tracking.aim = sample.aim
        if driver.shared_origin and sample.position:
            sensors = self._sensors_of(source.device)
            if any(tracked.sensed and not tracked.origin for tracked, _ in sensors):
                _share_origin(sensors, turned=False)

    def _sensors_of(self, device: str) -> list[tuple[Tracked, Pose]]:
        """Those that the body uses, each with its centre: the head, then the right hand, then the left."""
        parts = [("head", self.state.head, self.eyes)]
        parts += [(f"{side}_hand", hand.tracked, hand.centre) for side, hand in reversed(self.state.hands.items())]
        return [
            (tracked, centre)
            for role, tracked, centre in parts
            if (pose := self.role(role).pose) and pose.device == device
        ]

    def take_controls(self, source: Source, sample: Sample) -> tuple[list[str], list[Action]]:
        controls = self.state.controls.setdefault(source.device, {}).setdefault(source.sensor, Controls())
        return controls.take(sample, self._devices[source.device].driver)

    def walk(self) -> tuple[float, float]:
        """Right and forward, from every key and stick."""
        walks = [
            controls.walk(self._devices[name].driver)
            for name, sensors in self.state.controls.items()
            for controls in sensors.values()
        ]
        return sum(walk[0] for walk in walks), sum(walk[1] for walk in walks)

    def mistrust_stale_sensors(self) -> None:
        """A stale hand keeps its pose and its hold. Its keys are let go, and its fingers must open again."""
        for name, sensors in self.state.controls.items():
            for sensor in [sensor for sensor in sensors if self._devices[name].is_stale(sensor)]:
                del sensors[sensor]
        for side, tracking in self.state.hands.items():
            if (source := self.role(f"{side}_hand").fingers) and self.is_stale(source):
                tracking.fingers.seen_open = False

    def anchor(self, side: str) -> None:
        """A head tracker's forward is the desk's, as the glove's is. A room's is anywhere, so the head decides."""
        head, tracking = self.head(), self.state.hands[side]
        tracking.anchor, tracking.anchored = upright(head) if self.state.head.in_room else Pose(head.position), True

    def recentre(self) -> None:
        """The head's present place and heading become the play space's middle and forward."""
        state = self.state
        if state.head.in_room and state.head.sensed:
            (x, _, z), heading = upright(state.head.sensed)
            state.room = Pose((x, 0.0, z), heading).inverse()  # the real floor stays the floor
        else:
            state.head.recentre()
        for name, device in self._devices.items():
            if device.driver.shared_origin:
                _share_origin(self._sensors_of(name), turned=True)
        for side, tracking in state.hands.items():
            tracking.anchor, driver = Pose(self.head().position), self.driver_of(side)
            if not (driver.roll_only or driver.follows_head):
                tracking.tracked.recentre()

    def prompts(self) -> list[str]:
        lines = []
        for side, tracking in self.state.hands.items():
            source = self.role(f"{side}_hand").fingers or self.source_of(side)
            is_ready = tracking.fingers.seen_open and (tracking.anchored or source != self.source_of(side))
            if (prompt := self._devices[source.device].driver.prompt) and not is_ready and not self.is_stale(source):
                lines.append(f"{source.device}: {prompt}")
        return lines

"""Takes each tick's samples, moves the body, and tells the world what the wearer did."""

import math
from collections.abc import Mapping, Sequence

import msgspec

from manikin.device_input import DeviceInput
from manikin.frame import SIDES, HandPose, HumanPose
from manikin.human.cells import cells_entered
from manikin.human.controls import Controls
from manikin.human.hand import Hand
from manikin.human.stance import SNAP_TURN_RAD, Stance
from manikin.human.tracking import HandTracking, Tracked
from manikin.rig import Rig, RoleSources, Source, desktop_roles
from manikin.world.live import LiveWorld
from manikin.world.messages import EVERYONE, OM_GESTURE, OM_KEY, OM_POS, VH, Message
from manikin_drivers.driver import Action
from manikin_drivers.geometry import Pose, Vec3, add, clamp, heading_rad, scaled, wrapped
from manikin_drivers.sample import Sample

_NECK_TURN_RAD = math.radians(40)  # how far the head turns before the torso follows
_EYES_TO_CHEST = (0.0, -0.35, 0.0)


class HumanState(msgspec.Struct):
    stance: Stance
    head: Tracked
    tracking: dict[str, HandTracking]
    controls: dict[str, Controls]
    hands: dict[str, Hand] = {}
    """Each appears with its first sample."""
    torso_turn_rad: float = 0.0
    last_lead: Vec3 | None = None
    """Where the leading hand was on the last tick, in world units."""
    desktop_took_over: bool = False


def hand_sides(rig: Rig) -> list[str]:
    return [side for side in SIDES if rig.roles.get(f"{side}_hand", RoleSources()) != RoleSources()]


class Human:
    def __init__(self, rig: Rig, devices: Mapping[str, DeviceInput], world: LiveWorld) -> None:
        self._rig, self._devices, self._world = rig, devices, world
        self._eyes: Vec3 = (0.0, rig.viewer.eye_height_m, 0.0)
        self._desktop = rig.desktop.name if rig.desktop else ""
        self._displaced = False
        tracking = {side: HandTracking(side, self._eyes) for side in hand_sides(rig)}
        self.state = HumanState(Stance(), Tracked(), tracking, {name: Controls() for name in devices})
        world.human.head = world.human.hand = self._eyes

    def step(self, samples: Sequence[tuple[str, Sample]]) -> None:
        """Every sample is looked at, so that no press or fist is lost however many came in one tick."""
        state, world = self.state, self._world
        self._displaced = False
        for hand in state.hands.values():
            hand.forget_what_has_gone(world)
        self._obey_scripts()
        for name, sample in samples:
            self._take(name, sample)
        self._mistrust_stale_devices()
        head = self._head()
        walks = [state.controls[name].walk(self._devices[name].driver) for name in state.controls]
        right, forward = sum(walk[0] for walk in walks), sum(walk[1] for walk in walks)
        if (right or forward) and not world.human.stopped:
            state.stance.walk(right, forward, head, world.stage.space)
        neck_rad = wrapped(heading_rad(head.orientation) - state.torso_turn_rad)
        state.torso_turn_rad = wrapped(
            state.torso_turn_rad + neck_rad - clamp(neck_rad, -_NECK_TURN_RAD, _NECK_TURN_RAD)
        )
        self._announce_position(head, self._drive_hands(head))

    def pose(self) -> HumanPose:
        state, head = self.state, self._head()
        left, right = (self._hand_pose(side, head) if side in state.hands else None for side in SIDES)
        return HumanPose(
            state.stance.pose.compose(head), state.stance.heading_rad + state.torso_turn_rad, (left, right)
        )

    def prompts(self) -> list[str]:
        lines = []
        for side, tracking in self.state.tracking.items():
            device = self._pose_device(side)
            if device.driver.prompt and not device.health.stale and not (tracking.seen_open and tracking.anchored):
                lines.append(f"{device.device.name}: {device.driver.prompt}")
        return lines

    def _roles(self) -> Mapping[str, RoleSources]:
        return self._rig.roles | desktop_roles(self._desktop) if self.state.desktop_took_over else self._rig.roles

    def _pose_device(self, side: str) -> DeviceInput:
        sources = self._roles()[f"{side}_hand"]
        source = sources.pose or sources.fingers
        assert source is not None
        return self._devices[source.device]

    def _head(self) -> Pose:
        return self.state.head.around(self._eyes)

    def _aim(self, side: str, head: Pose) -> Pose:
        _, aim = self.state.tracking[side].palm_and_aim(self._pose_device(side).driver, head)
        return self.state.stance.pose.compose(aim)

    def _obey_scripts(self) -> None:
        link, stance = self._world.human, self.state.stance
        if link.move_to is not None:
            stance.stand_at(link.move_to, self._head())
            if link.turn_to_deg is not None:
                stance.face(math.radians(link.turn_to_deg), self._head())
            link.move_to = link.turn_to_deg = None
            self._after_displacement()

    def _take(self, name: str, sample: Sample) -> None:
        state, driver = self.state, self._devices[name].driver
        if self._rig.desktop_takes_over and name == self._desktop and sample.buttons and not state.desktop_took_over:
            state.desktop_took_over, state.head = True, Tracked()
            state.controls = {name: Controls()}
            state.tracking = {side: HandTracking(side, self._eyes, seen_open=True) for side in state.tracking}
        if name not in state.controls:
            return
        source, roles = Source(name, sample.sensor), self._roles()
        if "head" in roles and roles["head"].pose == source:
            state.head.take(sample, driver)
        for side, tracking in state.tracking.items():
            if roles[f"{side}_hand"].pose == source:
                tracking.tracked.take(sample, driver)
            if roles[f"{side}_hand"].fingers == source and sample.curls:
                self._take_fingers(tracking, sample.curls, sample.gesture)
        pressed, actions = state.controls[name].take(sample, driver)
        for button in pressed:
            self._world.post(Message(OM_KEY, EVERYONE, VH, text=button))
        for action in actions:
            self._act(action, name)

    def _take_fingers(self, tracking: HandTracking, curls: tuple[float, ...], gesture: str | None) -> None:
        world, side, was_closed = self._world, tracking.side, tracking.closed
        tracking.take_curls(curls)
        if gesture and gesture != tracking.gesture and tracking.seen_open:
            tracking.gesture = gesture
            world.post(Message(OM_GESTURE, EVERYONE, VH, x=int(side == "left"), text=gesture))
        if tracking.closed == was_closed:
            return
        hand = self._hand(side)
        hand.let_go(world)
        if tracking.closed:
            hand.close(self._aim(side, self._head()), self._pose_device(side).driver.follows_head, world)
            for other in self.state.hands.values():
                if other is not hand and other.grip and other.grip.body_id == hand.passing_through:
                    other.let_go(world)

    def _hand(self, side: str) -> Hand:
        state = self.state
        if side not in state.hands:
            palm, _ = state.tracking[side].palm_and_aim(self._pose_device(side).driver, self._head())
            state.hands[side], self._displaced = Hand.appear(side, palm, state.stance.pose, self._world), True
        return state.hands[side]

    def _act(self, action: Action, device: str) -> None:
        state, world, head = self.state, self._world, self._head()
        own_sides = [side for side in state.tracking if self._pose_device(side).device.name == device]
        if action == "anchor":
            for side in own_sides:
                state.tracking[side].anchor_eyes, state.tracking[side].anchored = head.position, True
                if side in state.hands:
                    state.hands[side].follower.gliding = True
        elif action == "recentre":
            self._recentre()
        elif action in ("turn_left", "turn_right"):
            state.stance.turn(SNAP_TURN_RAD if action == "turn_left" else -SNAP_TURN_RAD, head)
            self._after_displacement()
        elif action == "teleport" and not world.human.stopped:
            sides = own_sides or list(state.hands)
            aim = self._aim(sides[-1], head) if sides else state.stance.pose.compose(head)
            if state.stance.teleport(aim, head, world.stage.space):
                self._after_displacement()

    def _recentre(self) -> None:
        """The head's present place and heading become the play space's middle and forward."""
        state = self.state
        state.head.recentre()
        state.torso_turn_rad = 0.0
        for side, tracking in state.tracking.items():
            tracking.anchor_eyes = self._eyes
            driver = self._pose_device(side).driver
            if not (driver.roll_only or driver.follows_head):
                tracking.tracked.recentre()
        for hand in state.hands.values():
            hand.follower.gliding = True

    def _after_displacement(self) -> None:
        stance = self.state.stance.pose
        chest = add(stance.apply(self._head().position), _EYES_TO_CHEST)
        for hand in self.state.hands.values():
            hand.carry_along(stance, chest, self._world)
        self._displaced = True

    def _mistrust_stale_devices(self) -> None:
        """A stale hand keeps its pose and its hold. Its keys are let go, and its fingers must open again."""
        state = self.state
        for name in state.controls:
            if self._devices[name].health.stale:
                state.controls[name] = Controls()
        for side, tracking in state.tracking.items():
            fingers = self._roles()[f"{side}_hand"].fingers
            if fingers and self._devices[fingers.device].health.stale:
                tracking.seen_open = False

    def _drive_hands(self, head: Pose) -> Vec3:
        """Returns the leading hand's tracked position in the play space: the right, the left, or the head."""
        state, lead = self.state, head.position
        for side, tracking in state.tracking.items():
            if tracking.present or side in state.hands:
                driver = self._pose_device(side).driver
                palm, _ = tracking.palm_and_aim(driver, head)
                self._hand(side).drive(palm, tracking.curls, driver.rate_hz, state.stance.pose, self._world)
                lead = palm.position
            else:
                self._world.stage.space.hands[side].park()
        return lead

    def _announce_position(self, head: Pose, lead: Vec3) -> None:
        """`OM_POS` follows the tracked hand, not its body, so that it can reach a cell inside a solid door."""
        state, world, stance = self.state, self._world, self.state.stance.pose
        link = world.human
        link.feet, link.head, link.hand = (state.stance.feet(head), stance.apply(head.position), stance.apply(lead))
        now = scaled(link.hand, 1 / world.unit_m)
        cells = cells_entered(state.last_lead or scaled(self._eyes, 1 / world.unit_m), now)
        for x, y, z in cells[-1:] if self._displaced else cells:
            world.post(Message(OM_POS, EVERYONE, VH, x, y, z, position=link.hand))
        state.last_lead = now

    def _hand_pose(self, side: str, head: Pose) -> HandPose:
        world, hand, device = self._world, self.state.hands[side], self._pose_device(side)
        body = world.stage.space.hands[side]
        hit = None if hand.grip else hand.pointed_at(self._aim(side, head), world)
        can_grab = not hand.grip and hand.graspable(hit, device.driver.follows_head, world) is not None
        return HandPose(body.pose(), body.bends_rad(), hit.point if hit else None, device.health.stale, can_grab)

"""Reads head, controllers and tracked hands each frame, and sends vibration."""

import contextlib
import struct
from typing import Any

from manikin_drivers.openxr import reading
from manikin_drivers.openxr.library import Call, memory_of, raw_calls, xr
from manikin_drivers.openxr.runtime import Runtime

_ACTION_TYPES = {
    "grip": xr.ActionType.POSE_INPUT,
    "aim": xr.ActionType.POSE_INPUT,
    "trigger": xr.ActionType.FLOAT_INPUT,
    "squeeze": xr.ActionType.FLOAT_INPUT,
    "move": xr.ActionType.VECTOR2F_INPUT,
    **dict.fromkeys(reading.BUTTONS, xr.ActionType.BOOLEAN_INPUT),
    "vibrate": xr.ActionType.VIBRATION_OUTPUT,
}
_EVERY_PROFILE = {"grip": "input/grip/pose", "aim": "input/aim/pose", "vibrate": "output/haptic"}
_WITH_THUMBSTICK = {
    "trigger": "input/trigger/value",
    "squeeze": "input/squeeze/value",
    "move": "input/thumbstick",
    "stick": "input/thumbstick/click",
}
# A pair gives the left hand's path and the right's, where they differ.
PROFILES: dict[str, dict[str, Any]] = {
    "khr/simple_controller": {
        "trigger": "input/select/click",
        "squeeze": "input/select/click",
        "primary": "input/menu/click",
    },
    "oculus/touch_controller": {
        **_WITH_THUMBSTICK,
        "primary": ("input/x/click", "input/a/click"),
        "secondary": ("input/y/click", "input/b/click"),
        "menu": ("input/menu/click", None),
    },
    "valve/index_controller": {**_WITH_THUMBSTICK, "primary": "input/a/click", "secondary": "input/b/click"},
    "htc/vive_controller": {
        "trigger": "input/trigger/value",
        "squeeze": "input/squeeze/click",
        "move": "input/trackpad",
        "stick": "input/trackpad/click",
        "secondary": "input/menu/click",
    },
}

_LOCATED = 3  # OpenXR's bits for a valid orientation and position, which are a reading's too
# Where things lie in OpenXR's structures.
_LOCATION = struct.Struct(f"16xB7x{reading.POSE_BYTES}s4x")  # the low byte of the flags, and the pose
_JOINT_POSES = struct.Struct(f"8x{reading.POSE_BYTES}s4x" * reading.JOINT_COUNT)


def _locating(runtime: Runtime, space: Any) -> tuple[Call, memoryview]:
    location = xr.SpaceLocation()
    return ("xrLocateSpace", space, runtime.space, runtime.display_time, location), memory_of(location)


class Input:
    def __init__(self, runtime: Runtime) -> None:
        instance, session = runtime.instance, runtime.session
        self.action_set = xr.create_action_set(instance, xr.ActionSetCreateInfo("manikin", "Manikin"))
        paths = {side: xr.string_to_path(instance, f"/user/hand/{side}") for side in reading.HAND_SENSORS}
        self.actions = {
            name: xr.create_action(
                self.action_set,
                xr.ActionCreateInfo(
                    name, kind, subaction_paths=list(paths.values()), localized_action_name=name.title()
                ),
            )
            for name, kind in _ACTION_TYPES.items()
        }
        self.profiles = [profile for profile in PROFILES if self._suggest(instance, profile)]
        """Those whose bindings the runtime took."""
        xr.attach_session_action_sets(session, xr.SessionActionSetsAttachInfo(action_sets=[self.action_set]))
        active = xr.ActionsSyncInfo(active_action_sets=[xr.ActiveActionSet(self.action_set)])
        self.view_space = xr.create_reference_space(session, xr.ReferenceSpaceCreateInfo(xr.ReferenceSpaceType.VIEW))
        locate_head, self._head = _locating(runtime, self.view_space)
        self.hands = {
            sensor: HandInput(runtime, side, paths[side], self.actions) for side, sensor in reading.HAND_SENSORS.items()
        }
        hand_calls = (call for hand in self.hands.values() for call in hand.calls)
        self._fetch = raw_calls(instance, ("xrSyncActions", session, active), locate_head, *hand_calls)
        self._time = runtime.display_time

    def read(self) -> bytes:
        """At the time of the frame in hand. While another program has the focus, controllers read as absent."""
        left, right = self.hands.values()
        left.joints_asked.time = right.joints_asked.time = self._time.value
        self._fetch()
        flags, head = _LOCATION.unpack(self._head)
        return reading.HEAD.pack(flags & _LOCATED, head) + left.packed() + right.packed()

    def send(self, pulse: bytes) -> None:
        sensor, strength, seconds = reading.PULSE.unpack(pulse)
        if sensor in self.hands:
            self.hands[sensor].vibrate(strength, seconds)

    def _suggest(self, instance: Any, profile: str) -> bool:
        bindings = []
        for action, paths in (_EVERY_PROFILE | PROFILES[profile]).items():
            for side, path in zip(
                reading.HAND_SENSORS, (paths, paths) if isinstance(paths, str) else paths, strict=True
            ):
                if path:
                    binding = xr.string_to_path(instance, f"/user/hand/{side}/{path}")
                    bindings.append(xr.ActionSuggestedBinding(self.actions[action], binding))
        name = xr.string_to_path(instance, f"/interaction_profiles/{profile}")
        with contextlib.suppress(xr.PathUnsupportedError):
            suggestion = xr.InteractionProfileSuggestedBinding(name, suggested_bindings=bindings)
            xr.suggest_interaction_profile_bindings(instance, suggestion)
            return True
        return False


class HandInput:
    """`calls` fill its structures, and `packed` then reads them."""

    def __init__(self, runtime: Runtime, side: str, path: Any, actions: dict[str, Any]) -> None:
        session = runtime.session
        self.path = path
        self.spaces = [
            xr.create_action_space(session, xr.ActionSpaceCreateInfo(actions[name], path)) for name in ("grip", "aim")
        ]
        (locate_grip, self._grip), (locate_aim, self._aim) = (_locating(runtime, space) for space in self.spaces)
        self.calls = [locate_grip, locate_aim]

        def state(name: str, kind: str) -> Any:
            found = getattr(xr, f"ActionState{kind}")()
            self.calls.append((f"xrGetActionState{kind}", session, xr.ActionStateGetInfo(actions[name], path), found))
            return found

        self._trigger, self._squeeze = state("trigger", "Float"), state("squeeze", "Float")
        self._stick = state("move", "Vector2f").current_state
        self._buttons = [state(name, "Boolean") for name in reading.BUTTONS]
        self._vibration = xr.HapticVibration()
        target = xr.HapticActionInfo(actions["vibrate"], path)
        self._vibrate = raw_calls(runtime.instance, ("xrApplyHapticFeedback", session, target, self._vibration))

        joints = (xr.HandJointLocationEXT * reading.JOINT_COUNT)()
        self.joints_asked = xr.HandJointsLocateInfoEXT(runtime.space)
        self._joints_found, self._joints = xr.HandJointLocationsEXT(joint_locations=joints), memory_of(joints)
        self.tracker: Any = None
        if runtime.tracks_hands:
            self.tracker = xr.create_hand_tracker_ext(session, xr.HandTrackerCreateInfoEXT(xr.HandEXT[side.upper()]))
            self.calls.append(("xrLocateHandJointsEXT", self.tracker, self.joints_asked, self._joints_found))

    def packed(self) -> bytes:
        (grip_flags, grip), (aim_flags, aim) = _LOCATION.unpack(self._grip), _LOCATION.unpack(self._aim)
        # OpenXR locates all of a hand's joints or none, so the palm's flags speak for the rest.
        has_joints = self._joints_found.is_active and self._joints[0] & _LOCATED == _LOCATED
        flags = (
            reading.HAS_GRIP * (grip_flags & _LOCATED == _LOCATED)
            | reading.HAS_AIM * (aim_flags & _LOCATED == _LOCATED)
            | reading.HAS_JOINTS * has_joints
        )
        buttons = 0
        for bit, button in enumerate(self._buttons):
            buttons |= button.current_state << bit
        levels = (self._trigger.current_state, self._squeeze.current_state, self._stick.x, self._stick.y)
        hand = reading.HAND.pack(flags, grip, aim, *levels, buttons)
        return hand + b"".join(_JOINT_POSES.unpack(self._joints)) if has_joints else hand

    def vibrate(self, strength: float, seconds: float) -> None:
        self._vibration.amplitude, self._vibration.duration = strength, round(seconds * 1e9)
        self._vibrate()

"""Buttons and sticks to what the human should do."""

import msgspec

from manikin_drivers.driver import Action, Driver
from manikin_drivers.sample import Sample

_WALKS = {"forward": (0.0, 1.0), "back": (0.0, -1.0), "left": (-1.0, 0.0), "right": (1.0, 0.0)}
_STICK_DEAD_ZONE, _STICK_FLICK, _STICK_RETURN = 0.2, 0.7, 0.4


class Controls(msgspec.Struct):
    """One device's buttons and stick."""

    held: tuple[str, ...] = ()
    stick_forward: float = 0.0
    flicked: bool = False

    def take(self, sample: Sample, driver: Driver) -> tuple[list[str], list[Action]]:
        """The buttons that have just gone down, and the actions that this sample starts."""
        pressed = []
        if sample.buttons is not None:
            pressed = [button for button in sample.buttons if button not in self.held]
            self.held = sample.buttons
        actions = [driver.bindings[button] for button in pressed if button in driver.bindings]
        if sample.stick is not None:
            right, forward = sample.stick
            self.stick_forward = forward if abs(forward) > _STICK_DEAD_ZONE else 0.0
            if abs(right) > _STICK_FLICK and not self.flicked:
                actions.append("turn_right" if right > 0 else "turn_left")
            self.flicked = abs(right) > (_STICK_RETURN if self.flicked else _STICK_FLICK)
        return pressed, actions

    def walk(self, driver: Driver) -> tuple[float, float]:
        """Right and forward."""
        steps = [_WALKS.get(driver.bindings.get(button, ""), (0.0, 0.0)) for button in self.held]
        return sum(step[0] for step in steps), sum(step[1] for step in steps) + self.stick_forward

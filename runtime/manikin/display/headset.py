"""An OpenXR headset as a display. It outlives its runtime, and connects again when that is back."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import moderngl

from manikin.display.canvas import Canvas
from manikin.display.gl_binding import current_binding
from manikin.frame import Frame
from manikin.render.views import View
from manikin_drivers.device import EventKind
from manikin_drivers.errors import InputError
from manikin_drivers.openxr.input import Input
from manikin_drivers.openxr.library import INSTEAD, LostError, xr
from manikin_drivers.openxr.runtime import Runtime
from manikin_drivers.openxr.swapchain import Swapchain

_RETRY_S = 1.0
_GL_FRAMEBUFFER_SRGB = 0x8DB9
_MOST_GL_ERRORS = 16


class Connection(NamedTuple):
    runtime: Runtime
    input: Input
    swapchain: Swapchain
    targets: list[moderngl.Framebuffer]


class Headset:
    """Each frame is a `wait`, which also reads the input, and then a `show`."""

    def __init__(
        self, canvas: Canvas, make_current: Callable[[], object], note: Callable[[EventKind, bytes, str], None]
    ) -> None:
        """`note` is told all that happens to the headset as a device."""
        self._canvas, self._make_current, self._note = canvas, make_current, note
        self._binding = current_binding(canvas.context.version_code)
        self._was_running = self._in_frame = False
        self._retry_at = 0.0
        self.exiting = False
        """The wearer has quit from the runtime's own menu."""
        self.connection: Connection | None = self._connect()
        runtime, swapchain = self.connection.runtime, self.connection.swapchain
        self.facts: dict[str, Any] = {
            "runtime": runtime.name,
            "headset": runtime.headset,
            "binding": self._binding.name,
            "space": runtime.space_name,
            "eye_size": list(swapchain.eye_size),
            "hand_tracking": runtime.tracks_hands,
        }

    def wait(self) -> bool:
        """Returns True when the headset wants a frame, or False at once if it is not running."""
        if self.connection is None and time.monotonic() >= self._retry_at:
            with contextlib.suppress(InputError):
                self.connection = self._connect()
            self._retry_at = time.monotonic() + _RETRY_S
        if self.connection is None or self._in_frame:
            return self._in_frame
        runtime = self.connection.runtime
        with self._surviving_loss():
            runtime.poll()
            self.exiting = runtime.state == xr.SessionState.EXITING
            if runtime.running != self._was_running:
                self._was_running = runtime.running
                reason = "" if runtime.running else "the runtime has stopped showing this session. Put the headset on"
                self._note("opened" if runtime.running else "closed", b"", reason)
            if runtime.running:
                runtime.begin_frame()
                self._in_frame = True
                self._note("received", self.connection.input.read(), "")
        return self._in_frame

    def show(self, frame: Frame) -> bool:
        """Returns whether it drew."""
        if not (self.connection and self._in_frame):
            return False
        self._in_frame = False
        runtime, _, swapchain, targets = self.connection
        with self._surviving_loss():
            eyes = swapchain.eyes() if runtime.frame.should_render else []
            if eyes:
                target = targets[swapchain.acquire()]
                self._take_gl_back()
                views = [View(frame.human.room.compose(pose), *tangents) for pose, *tangents in eyes]
                self._canvas.draw_views(frame, views, swapchain.eye_size, target, as_srgb=swapchain.takes_srgb)
            swapchain.end_frame(drawn=bool(eyes))
            self._take_gl_back()
            return bool(eyes)
        return False

    def send(self, pulse: bytes) -> None:
        if self.connection and self.connection.runtime.state == xr.SessionState.FOCUSED:
            with self._surviving_loss():
                self.connection.input.send(pulse)
                self._note("sent", pulse, "")

    def close(self) -> None:
        if connection := self.connection:
            self.connection, self._in_frame, self._was_running = None, False, False
            self._take_gl_back()
            self._canvas.release_targets(connection.targets)
            connection.runtime.close()
            self._take_gl_back()

    def _connect(self) -> Connection:
        self._take_gl_back()
        try:
            with contextlib.ExitStack() as undo:
                runtime = undo.enter_context(
                    contextlib.closing(Runtime(self._binding, self._canvas.viewer.eye_height_m))
                )
                headset_input, swapchain = Input(runtime), Swapchain(runtime)
                undo.pop_all()
        except (xr.XrException, LostError) as error:
            raise InputError(
                f"the OpenXR runtime would not start a session with {self._binding.name} ({error!r}). "
                f"Restart it, and check that it uses the same graphics card. {INSTEAD}"
            ) from None
        self._take_gl_back()
        context, size = self._canvas.context, (2 * swapchain.eye_size[0], swapchain.eye_size[1])
        targets = [context.framebuffer(context.external_texture(name, size, 4, 0, "f1")) for name in swapchain.textures]
        return Connection(runtime, headset_input, swapchain, targets)

    @contextlib.contextmanager
    def _surviving_loss(self) -> Iterator[None]:
        try:
            yield
        except (LostError, xr.XrException) as error:
            self.close()
            self._note("closed", b"", f"the OpenXR runtime was lost ({error}). Start it again, and the session resumes")

    def _take_gl_back(self) -> None:
        """Some runtimes switch the context, leave an error behind, or turn on an encoding that would be a second."""
        self._make_current()
        context = self._canvas.context
        context.disable_direct(_GL_FRAMEBUFFER_SRGB)
        for _ in range(_MOST_GL_ERRORS):
            if context.error == "GL_NO_ERROR":
                break

"""A glfw window, or a whole monitor."""

import warnings
from typing import Any, ClassVar

import moderngl
from PIL import Image

from manikin.display.canvas import Canvas
from manikin.display.system_packages import opengl_advice
from manikin.files import WorldFiles
from manikin.frame import Frame
from manikin.render.views import StereoMode
from manikin.rig import Viewer
from manikin_drivers.desktop import DesktopReading
from manikin_drivers.errors import InputError
from manikin_drivers.geometry import clamp

try:
    import glfw
except ImportError as error:
    raise InputError(f"glfw would not load ({error}). {opengl_advice()}") from None

from manikin.display.mouse_and_keys import MouseAndKeys

_WINDOW_SIZE = (1280, 720)


class Window:
    _open_count: ClassVar[int] = 0

    def __init__(self, files: WorldFiles, viewer: Viewer, mode: StereoMode, *, fullscreen: bool, monitor: int) -> None:
        self._mode = mode
        Window._open_count += 1
        self._window: Any = None
        try:
            self._window = _create_window(fullscreen=fullscreen, monitor_index=monitor)
            glfw.make_context_current(self._window)
            glfw.swap_interval(1)
            self._canvas = Canvas(_current_context(), files, viewer)
        except BaseException:
            self.close()
            raise
        self._input = MouseAndKeys(self._window, self._cursor_tangents)

    @property
    def closing(self) -> bool:
        return bool(glfw.window_should_close(self._window))

    def poll(self) -> list[DesktopReading]:
        glfw.poll_events()
        return self._input.take()

    def show(self, frame: Frame) -> bool:
        """Returns whether it drew: a minimised window has no pixels."""
        width, height = glfw.get_framebuffer_size(self._window)
        if not width or not height:
            return False
        glfw.make_context_current(self._window)
        # The monitor's rows carry the polarisation, so the eyes must not swap when the window moves by one.
        has_place = self._mode is StereoMode.INTERLACED and glfw.get_platform() != glfw.PLATFORM_WAYLAND
        top = glfw.get_window_pos(self._window)[1] if has_place else 0
        self._canvas.draw(frame, self._canvas.context.screen, (width, height), self._mode, (top + height - 1) % 2)
        glfw.swap_buffers(self._window)
        return True

    def picture(self, frame: Frame) -> Image.Image:
        glfw.make_context_current(self._window)
        return self._canvas.picture(frame)

    def close(self) -> None:
        if self._window:
            glfw.destroy_window(self._window)
        Window._open_count -= 1
        if not Window._open_count:
            glfw.terminate()

    def _cursor_tangents(self, x: float, y: float) -> tuple[float, float]:
        width, height = (max(1, extent) for extent in glfw.get_window_size(self._window))
        side, top = self._mode.half_view((width, height), self._canvas.viewer)
        across, down = self._mode.tiles
        right, low = clamp(x / width, 0, 0.9999) * across % 1, clamp(y / height, 0, 0.9999) * down % 1
        return ((2 * right - 1) * side, (1 - 2 * low) * top)


def _create_window(*, fullscreen: bool, monitor_index: int) -> Any:
    with warnings.catch_warnings(record=True) as complaints:  # glfw reports its errors as warnings
        warnings.simplefilter("always")
        if not glfw.init():
            cause = complaints[-1].message if complaints else "glfw would not start"
            raise InputError(
                f"no screen could be opened ({cause}). Use --display none, with --screenshot for a picture."
            )
        monitors = glfw.get_monitors()
        if not 0 <= monitor_index < max(1, len(monitors)):
            raise InputError(
                f"there is no monitor {monitor_index}. Give a number from 0 to {max(0, len(monitors) - 1)}."
            )
        monitor = monitors[monitor_index] if monitors else None
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
        glfw.window_hint(glfw.AUTO_ICONIFY, False)  # the operator works on another monitor
        size = glfw.get_video_mode(monitor).size if fullscreen and monitor else _WINDOW_SIZE
        window = glfw.create_window(*size, "Manikin", monitor if fullscreen else None, None)
        if not window:
            cause = complaints[-1].message if complaints else "no reason was given"
            raise InputError(f"no OpenGL 3.3 window could be opened ({cause}). {opengl_advice()}")
        if monitor and monitor_index and not fullscreen:
            left, top, _, _ = glfw.get_monitor_workarea(monitor)
            glfw.set_window_pos(window, left + 40, top + 40)
        return window


class _GlfwLoader:
    """Finds GL's functions through glfw, which knows whether its context is GLX, EGL, WGL or Cocoa."""

    def load_opengl_function(self, name: str) -> int:
        return int(glfw.get_proc_address(name) or 0)

    def __enter__(self) -> None: ...

    def __exit__(self, *_: object) -> None: ...

    def release(self) -> None: ...


def _current_context() -> moderngl.Context:
    moderngl.init_context(_GlfwLoader())
    return moderngl.get_context()

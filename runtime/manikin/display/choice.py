"""The display that a session or a replay was asked for. GL is loaded only when something is drawn."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from manikin.files import WorldFiles
from manikin.frame import Frame
from manikin.render.views import StereoMode
from manikin.rig import Viewer
from manikin_drivers.desktop import DesktopReading
from manikin_drivers.errors import InputError, suggestion

if TYPE_CHECKING:
    from manikin.display.window import Window

_KINDS = ("window", "none")


@dataclass(frozen=True)
class DisplayChoice:
    kind: str = "none"
    stereo: str = "mono"
    fullscreen: bool = False
    monitor: int = 0

    def __post_init__(self) -> None:
        if self.kind.lower() not in _KINDS:
            raise InputError(f"there is no display '{self.kind}' in this version. {suggestion(self.kind, _KINDS)}")
        StereoMode.named(self.stereo)

    @property
    def has_window(self) -> bool:
        return self.kind.lower() == "window"


class Display:
    def __init__(self, choice: DisplayChoice, files: WorldFiles, viewer: Viewer) -> None:
        self.frames = 0
        self._files, self._viewer = files, viewer
        self._window: Window | None = None
        if choice.has_window:
            from manikin.display import window

            mode = StereoMode.named(choice.stereo)
            self._window = window.Window(files, viewer, mode, fullscreen=choice.fullscreen, monitor=choice.monitor)

    @property
    def has_window(self) -> bool:
        return self._window is not None

    @property
    def closing(self) -> bool:
        return self._window is not None and self._window.closing

    def poll(self) -> list[DesktopReading]:
        return self._window.poll() if self._window else []

    def show(self, frame: Frame) -> None:
        if self._window:
            self.frames += self._window.show(frame)

    def screenshot(self, frame: Frame, path: Path) -> None:
        from manikin.display.canvas import Canvas, offscreen_context, save_picture

        check_picture_path(path)
        if self._window:
            picture = self._window.picture(frame)
        else:
            with offscreen_context() as context:
                picture = Canvas(context, self._files, self._viewer).picture(frame)
        self.frames += 1
        save_picture(picture, path)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None


def check_picture_path(path: Path) -> None:
    """The suffix is required, so that a slip of the hand cannot put a picture over a recording."""
    if path.suffix.lower() != ".png":
        raise InputError(f"{path}: a screenshot is a PNG. Give a name that ends in .png.")
    if not path.parent.is_dir():
        raise InputError(f"{path}: there is no folder {path.parent}. Create it, or choose another.")

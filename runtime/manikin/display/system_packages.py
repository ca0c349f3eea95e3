"""The system libraries that drawing needs on Linux, and the line that installs them.

This imports only the standard library, because `bootstrap.py` reads it before anything is installed.
"""

import ctypes
import os
import shutil
import sys

_INSTALL = {
    "apt-get": "apt-get install -y",
    "dnf": "dnf install -y",
    "pacman": "pacman -S --needed --noconfirm",
    "zypper": "zypper install -y",
}
_PACKAGES = {
    "opengl": {
        "apt-get": "libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri libglx-mesa0",
        "dnf": "mesa-libEGL mesa-libGL mesa-dri-drivers",
        "pacman": "libglvnd mesa",
        "zypper": "Mesa-libEGL1 Mesa-libGL1 Mesa-dri",
    },
    "virtual screen": {
        "apt-get": "xvfb xdotool",
        "dnf": "xorg-x11-server-Xvfb xdotool",
        "pacman": "xorg-server-xvfb xdotool",
        "zypper": "xorg-x11-server-Xvfb xdotool",
    },
}


def is_missing(need: str) -> bool:
    if sys.platform != "linux":
        return False
    if need == "virtual screen":
        return not (shutil.which("Xvfb") and shutil.which("xdotool"))
    try:
        for library in ("libEGL.so.1", "libGL.so.1"):
            ctypes.CDLL(library)
    except OSError:
        return True
    return False


def install_command(needs: list[str]) -> list[str]:
    """To be run as root. Where no package manager is known, it is Debian's."""
    manager = next((name for name in _INSTALL if shutil.which(name)), "apt-get")
    return " ".join([_INSTALL[manager], *(_PACKAGES[need][manager] for need in needs)]).split()


def opengl_advice() -> str:
    if sys.platform != "linux":
        return "Update the graphics driver: OpenGL 3.3 is needed."
    return f"Install OpenGL with: sudo {' '.join(install_command(['opengl']))}"


def has_screen() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))

"""What must be the same for a trace to run again bit for bit."""

import functools
import hashlib
import platform
from importlib.metadata import version
from pathlib import Path

import manikin
import manikin_calibration
import manikin_drivers

_LIBRARIES = ("manikin", "mujoco-core", "numpy", "trimesh")
_OUTSIDE_THE_TICK = {
    "analysis",
    "calibrating",
    "panel",
    "serving",
    "cli",
    "demo",
    "hardware",
    "solvers",
    "display",
    "emulation",
    "links",
    "process",
    "render",
    "trace",
}


@functools.cache
def this_build() -> dict[str, str]:
    return {
        **{name: version(name) for name in _LIBRARIES},
        "source": _source_digest(),
        "python": ".".join(platform.python_version_tuple()[:2]),
        "system": " ".join((platform.system(), *platform.libc_ver())).strip(),
        "processor": platform.machine(),
    }


def build_differences(recorded: dict[str, str]) -> list[str]:
    here = this_build()
    return [
        f"{name} {recorded.get(name, 'absent')} then, {here.get(name, 'absent')} now"
        for name in {**here, **recorded}
        if recorded.get(name) != here.get(name)
    ]


def _source_digest() -> str:
    """Tells apart two checkouts that carry one version number."""
    digest = hashlib.blake2b(digest_size=6)
    for package in (manikin, manikin_calibration, manikin_drivers):
        root = Path(package.__path__[0])
        for path in sorted(root.rglob("*.py"), key=Path.as_posix):
            if path.relative_to(root).parts[0] not in _OUTSIDE_THE_TICK:
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()

"""Profiles on disk. Every file has one form, and a session's calibration is several of them laid over each other."""

import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec

from manikin_calibration.profile import Calibration, overlaid
from manikin_drivers.device import Device
from manikin_drivers.errors import InputError, suggestion
from manikin_drivers.settings import plain_word
from manikin_drivers.toml_file import read_toml, toml_document

FORMAT_VERSION = 1
USUAL_WEARER = "default"
_WEARER_NAME = re.compile(r"\w(?:[\w .-]{0,62}\w)?")
_LARGEST_NUMBER = 1e9


def profiles_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("MANIKIN_PROFILES") or platformdirs.user_config_path("manikin", False) / "profiles")


def check_wearer(name: str) -> str:
    if not _WEARER_NAME.fullmatch(name := name.strip()):
        raise InputError(f"a wearer cannot be called '{name}'. Use up to 64 letters, digits, spaces and hyphens.")
    return name


def known_wearers() -> list[str]:
    return sorted(path.name for path in profiles_folder().glob("wearers/*"))


def profile_path(device: Device | None, wearer: str = "") -> Path:
    """With no wearer it holds what is true of the device whoever wears it. With no device it holds the body."""
    folder = profiles_folder() / (f"wearers/{check_wearer(wearer).lower()}" if wearer else "devices")
    parts = (device.name, device.driver, getattr(device.link, "serial_number", "")) if device else ("body",)
    return folder / f"{quote('.'.join(filter(None, parts)), safe=' ')}.toml"


def stored_calibration(devices: Sequence[Device], wearer: str) -> Calibration:
    paths = [profile_path(None, wearer), *(profile_path(one, whose) for one in devices for whose in ("", wearer))]
    return _all_of([path for path in paths if path.is_file()])


def named_calibration(name: str, devices: Sequence[Device]) -> Calibration:
    """From a profile, a folder of them, or a wearer's name."""
    path = Path(name)
    if path.exists():
        found = _all_of(sorted(path.rglob("*.toml")) if path.is_dir() else [path])
    elif name.lower() in (wearers := {USUAL_WEARER, *known_wearers()}):
        found = stored_calibration(devices, name)
    else:
        raise InputError(f"{name} is no profile, folder or wearer. {suggestion(name, wearers)}")
    drivers = {device.name: device.driver for device in devices}
    fitting = {key: one for key, one in found.devices.items() if key in drivers and one.driver in ("", drivers[key])}
    if (found := Calibration(fitting, found.body)) == Calibration():
        listed = ", ".join(f"{key} ({driver})" for key, driver in drivers.items()) or "none"
        raise InputError(f"{name} calibrates none of these devices: {listed}. Run `manikin calibrate` on one first.")
    return found


def read_profile(path: Path) -> Calibration:
    document = read_toml(path)
    if (version := document.pop("format_version", None)) not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        advice = "Name a file that `manikin calibrate` wrote" if version is None else "Upgrade Manikin"
        raise InputError(f"{path}: this is no profile with format_version = {FORMAT_VERSION}. {advice}.")
    try:
        return msgspec.convert(_tidied(document), Calibration, strict=False, str_keys=True)
    except (ValueError, RecursionError) as error:
        problem = str(error).replace("`", "").replace("$.", "")
        raise InputError(f"{path}: {problem}. Correct that, or delete the file and calibrate again.") from None


def add_to_profile(path: Path, found: Calibration) -> None:
    """The file is replaced in one step, so that a crash or a full disk leaves the earlier one."""
    merged = overlaid(read_profile(path), found) if path.is_file() and path.stat().st_size else found
    text = toml_document({"format_version": FORMAT_VERSION, **msgspec.to_builtins(merged, str_keys=True)})
    try:
        (path := path.resolve()).parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            with Path(scratch, "new").open("w", encoding="utf-8") as file:
                file.write(text)
                file.flush()
                os.fsync(file.fileno())
            Path(file.name).replace(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Save the profile elsewhere with -o.") from None


def _all_of(paths: Sequence[Path]) -> Calibration:
    calibration = Calibration()
    for path in paths:
        calibration = overlaid(calibration, read_profile(path))
    return calibration


def _tidied(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {
            name if key == "devices" else plain_word(name): _tidied(item, plain_word(name) * (key != "devices"))
            for name, item in value.items()
        }
    if isinstance(value, int | float) and not abs(value) < _LARGEST_NUMBER:
        raise ValueError(f"{key} holds {value}")
    if key == "driver":
        return str(value).strip().lower()
    return [_tidied(item, key) for item in value] if isinstance(value, list) else value

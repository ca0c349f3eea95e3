"""Reads a rig from TOML."""

import re
import tomllib
from pathlib import Path
from typing import Any, get_args

import msgspec

from manikin.rig import DESKTOP, OPENXR, Rig, RoleSources, Source, Viewer, whole_role
from manikin_drivers.device import Device
from manikin_drivers.driver import Driver, Role, SerialPort, UdpPort, find_driver
from manikin_drivers.errors import InputError, suggestion
from manikin_drivers.files import MEGABYTE, decode_text, read_file
from manikin_drivers.settings import plain_word, read_settings

FORMAT_VERSION = 1
MOST_DEVICES = 32

_ROLES = get_args(Role)
_DEVICE_NAME = re.compile(r"\w[\w .-]{0,63}")


def read_rig(path: Path) -> Rig:
    document = _parse(path)
    if not document:
        raise InputError(f"{path}: this rig is empty. Add a table like [devices.glove], or leave the rig out.")
    _refuse_unknown(document, ("devices", "roles", "viewer", "format_version"), str(path))
    if document.get("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(f"{path}: only format_version {FORMAT_VERSION} can be read. Upgrade Manikin.")
    tables = _table(document.get("devices", {}), f"{path}, [devices]", keep_case=True)
    if len(tables) > MOST_DEVICES:
        raise InputError(f"{path}: over the limit of {MOST_DEVICES} devices. Remove some.")
    devices: dict[str, Device] = {}
    roles: dict[str, RoleSources] = {}

    def assign(role: Any, sources: RoleSources, where: str) -> None:
        if role in roles:
            raise InputError(f"{where}: the role '{role}' is given twice. Keep one.")
        roles[role] = sources

    for name, table in tables.items():
        where = f"{path}, [devices.{name}]"
        settings = _table(table, where)
        devices[name] = device = _device(name, settings, where)
        if "role" in settings:
            role = _role(settings["role"], where)
            assign(role, whole_role(role, _source(name, role, devices, where)), where)
        if not device.link and sum(other.driver == device.driver for other in devices.values()) > 1:
            raise InputError(f"{where}: there can be only one {device.driver} device. Remove the other.")
        if device.link and sum(other.link == device.link for other in devices.values()) > 1:
            raise InputError(f"{where}: another device has the port {device.link.port}. Give each its own.")
    for name, table in _table(document.get("roles", {}), f"{path}, [roles]").items():
        where = f"{path}, [roles.{name}]"
        role, parts = _role(name, where), _table(table, where)
        _refuse_unknown(parts, ("pose",) if role == "head" else ("pose", "fingers"), where)
        assign(role, RoleSources(**{key: _source(text, role, devices, where) for key, text in parts.items()}), where)
    _assign_default_roles(devices, roles)
    where = f"{path}, [viewer]"
    rig = Rig(tuple(devices.values()), roles, read_settings(Viewer, _table(document.get("viewer", {}), where), where))
    return rig.with_built_in([driver for driver in (OPENXR, DESKTOP) if rig.device_with(driver)])


def _parse(path: Path) -> dict[str, Any]:
    text = decode_text(read_file(path, MEGABYTE))
    try:
        return _table(tomllib.loads(text), str(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'{path}: {error}. Write settings like port = "COM3", with text in straight quotes '
            "and backslashes in single ones."
        ) from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply. A rig has two levels of tables; remove the rest.") from None


def _table(value: Any, where: str, *, keep_case: bool = False) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where}: this must be a table. Put its name in [square brackets] on a line of its own.")
    return value if keep_case else {plain_word(key): item for key, item in value.items()}


def _refuse_unknown(table: dict[str, Any], known: tuple[str, ...], where: str) -> None:
    for key in table:
        if key not in known:
            raise InputError(f"{where}: unknown setting '{key}'. {suggestion(key, known)}")


def _device(name: str, settings: dict[str, Any], where: str) -> Device:
    if "driver" not in settings:
        raise InputError(f'{where}: no driver is named. Add a line like driver = "powerglove".')
    driver_name = str(settings["driver"]).strip().lower()
    if not _DEVICE_NAME.fullmatch(name):
        raise InputError(f"{where}: this name cannot be used. Use letters, digits and _.")
    try:
        driver = find_driver(driver_name)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    link_keys = driver.link.__struct_fields__ if driver.link else ()
    option_keys = driver.options.__struct_fields__
    _refuse_unknown(settings, ("driver", "role", *link_keys, *option_keys), where)
    options = read_settings(driver.options, {key: settings[key] for key in option_keys if key in settings}, where)
    link = _link(driver, {key: settings[key] for key in link_keys if key in settings}, where)
    # With every default written out, a trace keeps its meaning if a default changes.
    return Device(name, driver_name, link, msgspec.to_builtins(options))


def _link(driver: Driver, given: dict[str, Any], where: str) -> SerialPort | UdpPort | None:
    if driver.link is None:
        return None
    if isinstance(driver.link, UdpPort):
        if address := re.fullmatch(r"(?:udp://)?([^:/]+):(\d+)", str(given.get("port", "")).strip()):
            given |= {"host": address[1], "port": address[2]}
        return read_settings(UdpPort, msgspec.structs.asdict(driver.link) | given, where)
    link = read_settings(SerialPort, msgspec.structs.asdict(driver.link) | given, where)
    if not link.port.strip():
        raise InputError(f'{where}: no port is named. Add a line like port = "/dev/ttyUSB0" or port = "COM3".')
    return msgspec.structs.replace(link, port=link.port.strip())


def _role(value: Any, where: str) -> str:
    role = plain_word(str(value))
    if role not in _ROLES:
        raise InputError(f"{where}: unknown role '{value}'. {suggestion(role, _ROLES)}")
    return role


def _source(text: Any, role: str, devices: dict[str, Device], where: str) -> Source:
    name, _, sensor = (part.strip() for part in str(text).partition(":"))
    if name not in devices:
        raise InputError(f"{where}: there is no device '{name}'. {suggestion(name, devices)}")
    driver = find_driver(devices[name].driver)
    sensors, word = driver.sensors, plain_word(sensor) or role
    if not sensor and not driver.role_sensors:
        return Source(name)
    if by_role := driver.role_sensors.get(word) or driver.role_sensors.get(f"{word}_hand"):
        return Source(name, by_role)
    if sensor not in map(str, range(1, sensors + 1)):
        raise InputError(f"{where}: '{name}' has no sensor '{word}'. Give a number from 1 to {sensors}.")
    return Source(name, int(sensor))


def _assign_default_roles(devices: dict[str, Device], roles: dict[str, RoleSources]) -> None:
    """A device that no role names takes its driver's usual role, unless that would be a guess between two."""
    used = {source.device for sources in roles.values() for source in (sources.pose, sources.fingers) if source}
    usual = {
        name: find_driver(device.driver).role for name, device in devices.items() if name not in used and device.link
    }
    for name, role in usual.items():
        if role not in roles and list(usual.values()).count(role) == 1:
            roles[role] = whole_role(role, Source(name))

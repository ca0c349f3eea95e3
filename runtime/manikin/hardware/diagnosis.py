"""Finds out why a device does not work."""

import contextlib
import os
import shutil
import sys
import time
from pathlib import Path
from typing import Any

from manikin.device_input import BOOT_NS, DeviceInput
from manikin_drivers.arrivals import Arrivals
from manikin_drivers.device import Device, DeviceEvent
from manikin_drivers.discovery import overhear, settings_of
from manikin_drivers.links import open_link
from manikin_drivers.links.link import Link, LinkError
from manikin_drivers.links.usb import find_port
from manikin_drivers.ports import SerialPort
from manikin_drivers.process.watcher import Watcher
from manikin_drivers.recognition import recognise
from manikin_drivers.toml_file import toml_lines

BUNCHING_ADVICE = (
    "its readings arrive in bunches 16 ms apart. Set its USB serial adapter's latency timer to 1 ms "
    "(Windows: Device Manager, Port Settings, Advanced; Linux: /sys/bus/usb-serial/devices/*/latency_timer)"
)

_LISTEN_NS = 1_000_000_000
_KEPT_BYTES, _SHOWN_BYTES = 8192, 24


def diagnose(device: Device) -> dict[str, Any]:
    """`status` is "ok", "silent", "wrong_protocol", or why the link would not open. `fix` says what to do."""
    assert device.link is not None
    try:
        with contextlib.closing(open_link(device.link)) as link:
            return _Examination(device).of(link)
    except LinkError as error:
        problem, _, fix = str(error).partition(". ")
        return {"status": error.cause, "problem": problem, "fix": _better_fix(device, error) or fix}


class _Examination:
    def __init__(self, device: Device) -> None:
        self._device, self._input, self._arrivals = device, DeviceInput(device), Arrivals()
        self._data = b""
        self._deadline_ns = time.perf_counter_ns() + BOOT_NS + _LISTEN_NS
        self._start_up = (0, 0)
        """The bytes that had come, and been rejected, by the first sample."""

    def of(self, link: Link) -> dict[str, Any]:
        watcher = Watcher(self._device, time.perf_counter_ns, self._take)
        watcher.converse(link, lambda: time.perf_counter_ns() > self._deadline_ns)
        health, rejected = self._input.health, self._input.rejected_bytes
        facts = {"port": link.name, "bytes": health.bytes, "samples": health.samples, "rejected_bytes": rejected}
        noise = (rejected - self._start_up[1]) / max(1, health.bytes - self._start_up[0])
        if (health.samples > 2 and noise < 0.5) or not (self._input.driver.streams or rejected):
            warnings = [BUNCHING_ADVICE] * (self._arrivals.bunched and isinstance(self._device.link, SerialPort))
            warnings += [f"{noise:.0%} of its bytes are in no frame. Check its cable"] * (noise > 0.02)
            timing = {"rate_hz": round(self._arrivals.rate_hz, 1), "jitter_ms": round(self._arrivals.jitter_ms, 2)}
            return {"status": "ok", **facts, **timing, "warnings": warnings}
        if self._input.complaint:
            problem, _, fix = self._input.complaint.rpartition(". ")
            return {"status": "wrong_protocol", **facts, "problem": problem, "fix": fix}
        if health.bytes == 0 or (rejected == 0 and health.bytes < 1000):
            return {"status": "silent", **facts, "problem": f"{link.name} is open but silent", "fix": self._wake(link)}
        shown = self._data[-_SHOWN_BYTES:].hex(" ")
        problem = f"bytes arrive, but make no {self._device.driver} frames. The last were {shown}"
        return {"status": "wrong_protocol", **facts, "problem": problem, "fix": self._identify(link)}

    def _take(self, event: DeviceEvent) -> None:
        had_samples = self._input.health.samples
        self._arrivals.add(self._input.take(event)[1])
        if event.kind == "received":
            self._data = (self._data + event.data)[-_KEPT_BYTES:]
        if self._input.health.samples and not had_samples:
            self._start_up = (self._input.health.bytes, self._input.rejected_bytes)
            self._deadline_ns = event.time_ns + _LISTEN_NS

    def _wake(self, link: Link) -> str:
        if not isinstance(self._device.link, SerialPort):
            return "Check that its sender is running, or that the device has power"
        if others := _holders(link.name):
            return f"Close {others}, which has the port open and may be taking its bytes. Then check the device's power"
        return "Check its power, its cable and its baud in the rig. Some boards need dtr or rts changed there"

    def _identify(self, link: Link) -> str:
        other = recognise(self._data, type(self._device.link))
        settings = settings_of(other) if other else overhear(link) if isinstance(self._device.link, SerialPort) else {}
        if settings:
            return f"It looks like another device or speed. In the rig, set {', '.join(toml_lines(settings))}"
        return "Check the driver in the rig, the device's firmware and its baud rate"


def _better_fix(device: Device, error: LinkError) -> str:
    if not isinstance(device.link, SerialPort) or sys.platform != "linux":
        return ""
    if error.cause == "absent" and shutil.which("brltty"):
        return (
            "Plug it in, and check the rig. If it vanishes soon afterwards, brltty has claimed it: remove that package"
        )
    with contextlib.suppress(LinkError, OSError, KeyError):
        port = find_port(device.link)
        if error.cause == "busy" and (others := _holders(port)):
            return f"Close {others}"
        if error.cause == "forbidden" and (group := Path(port).group()) != "root":
            return f"Run 'sudo usermod -aG {group} $USER' and log in again"
    return ""


def _holders(port: str) -> str:
    """The other programs that have a port open, as far as Linux lets us see."""
    node, names = os.path.realpath(port), set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if int(process.name) != os.getpid() and any(
                str(fd.readlink()) == node for fd in (process / "fd").iterdir()
            ):
                names.add(f"{(process / 'comm').read_text().strip()} (process {process.name})")
    return " and ".join(sorted(names))

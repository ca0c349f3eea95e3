"""Captures: a device's bytes in a file, with no times."""

from collections.abc import Iterator
from pathlib import Path

from manikin_drivers.device import Device, DeviceEvent, feed
from manikin_drivers.driver import find_driver
from manikin_drivers.errors import InputError
from manikin_drivers.files import MEGABYTE, read_file

CAPTURE_LIMIT_BYTES = 256 * MEGABYTE


class Capture:
    """A file's bytes, timed as if the device had sent one frame after another at `rate_hz`."""

    def __init__(self, path: Path, device: Device, rate_hz: float | None = None) -> None:
        driver = find_driver(device.driver)
        if driver.link is None:
            raise InputError(f"'{device.driver}' has no wire, and so no captures. Name another driver.")
        if rate_hz is not None and not 1 <= rate_hz <= 100_000:
            raise InputError(f"a rate of {rate_hz:g} Hz is out of range. Give one from 1 to 100000.")
        self.device = device
        self.rate_hz = rate_hz or driver.rate_hz
        self._frame_bytes = driver.frame_bytes
        self._data = read_file(path, CAPTURE_LIMIT_BYTES)
        if reader := driver.capture_readers.get(path.suffix.lower()):
            self._data = reader(self._data, str(path))
        protocol = device.new_protocol()
        if not any(feed(protocol, event)[0] for event in self.events()):
            raise InputError(
                f"{path}: none of its {len(self._data)} bytes make a {device.driver} frame. "
                "Check the driver, its options and the baud rate of the capture."
            )

    def events(self) -> Iterator[DeviceEvent]:
        yield DeviceEvent(self.device.name, "opened", 0)
        for index, start in enumerate(range(0, len(self._data), self._frame_bytes)):
            frame = self._data[start : start + self._frame_bytes]
            yield DeviceEvent(self.device.name, "received", round(index * 1e9 / self.rate_hz), frame)

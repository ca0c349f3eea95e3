"""`manikin decode` and `manikin emulate`."""

import contextlib
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import msgspec
from typer import Argument, Option

from manikin.cli import common
from manikin.cli.common import AsJson, DriverOptions, Rate, Seconds, log
from manikin.device_input import DeviceInput
from manikin_drivers.capture import Capture
from manikin_drivers.driver import UdpPort, find_driver
from manikin_drivers.emulation import host
from manikin_drivers.emulation.motion import default_motion
from manikin_drivers.emulation.ports import far_end_of
from manikin_drivers.errors import InputError

DriverName = Annotated[str, Argument(metavar="DRIVER", help="powerglove, hatire, opentrack, or an installed one.")]


def decode(
    driver: DriverName,
    path: Annotated[Path, Argument(metavar="CAPTURE", help="A device's raw bytes, or a .sign recording.")],
    rate: Rate = None,
    options: DriverOptions = None,
    filtered: Annotated[bool, Option("--filtered", help="Apply the driver's default filter.")] = False,
    _as_json: Annotated[bool, Option("--json", help="The output is JSON either way.")] = False,
) -> None:
    """Print a capture as one JSON line for each sample."""
    capture = Capture(path, common.device_for(driver, options), rate)
    device = DeviceInput(capture.device)
    encoder = msgspec.json.Encoder()
    for event in capture.events():
        as_decoded, as_filtered = device.take(event)
        sys.stdout.buffer.write(encoder.encode_lines(as_filtered if filtered else as_decoded))
    sys.stdout.buffer.flush()
    if rejected := device.report()["rejected_bytes"]:
        log.info("%s: %d samples; %s bytes were in no frame", path, device.health.samples, rejected)


def emulate(
    driver: DriverName,
    link: Annotated[Path | None, Option(metavar="PATH", help="Give the serial port this fixed name too.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="The UDP port on this machine to send to.")] = None,
    play: Annotated[Path | None, Option(metavar="CAPTURE", help="Send this capture, once, instead.")] = None,
    rate: Rate = None,
    seconds: Seconds = None,
    as_json: AsJson = False,
) -> None:
    """Imitate a device until Ctrl-C, and print the port to put in a rig."""
    found = find_driver(driver)
    if found.link is None or found.emulator is None:
        raise InputError(f"'{driver}' has no emulator. Name a driver that has a wire.")
    if link if isinstance(found.link, UdpPort) else port:
        raise InputError(f"--{'link' if link else 'port'} does not apply to the link of '{driver}'. Leave it out.")
    if rate and not play:
        raise InputError("--rate applies only to a capture. Add --play, or leave it out.")
    capture = Capture(play, common.device_for(driver, None), rate) if play else None
    stop = threading.Event()
    with contextlib.ExitStack() as resources:
        end = resources.enter_context(contextlib.closing(far_end_of(UdpPort(port) if port else found.link)))
        if link:
            resources.enter_context(_second_name(link, str(end.link.port)))
        resources.enter_context(common.stopping_on_signals(stop.set))
        if seconds is not None:
            timer = threading.Timer(seconds, stop.set)
            timer.start()
            resources.callback(timer.cancel)
        common.print_report({"driver": driver.lower(), "port": str(link) if link else end.link.port}, as_json=as_json)
        if capture:
            host.play(capture, end, stop)
        else:
            host.emulate(found.emulator, default_motion(found.role), found.rate_hz, end, stop)


@contextlib.contextmanager
def _second_name(link: Path, port: str) -> Iterator[None]:
    try:
        if link.is_symlink() and (not link.exists() or str(link.readlink()) == port):  # left by a killed emulator
            link.unlink()
        link.symlink_to(port)
    except OSError as error:
        raise InputError(f"{link}: {error.strerror}. Choose another path for --link.") from None
    try:
        yield
    finally:
        link.unlink(missing_ok=True)

"""What `manikin trace` does: describe, import, export and repair."""

import contextlib
import datetime
import itertools
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from manikin.files import WorldFiles
from manikin.output_files import create_output
from manikin.rig import Rig, usual_roles
from manikin.simulation import Simulation, TickInput
from manikin.ticks import TICK_HZ, TICK_S, tick_time_ns
from manikin.trace.build import this_build
from manikin.trace.format import Header
from manikin.trace.reader import TraceReader
from manikin.trace.recorder import Recorder
from manikin.trace.writer import TraceWriter
from manikin.world.loader import PLAIN_ROOM
from manikin_drivers.capture import Capture
from manikin_drivers.errors import InputError, suggestion


def describe(trace: TraceReader) -> dict[str, Any]:
    header = trace.header
    sizes: Counter[tuple[str, str]] = Counter()
    events: Counter[str] = Counter()
    state_hash = None
    for tick in trace.ticks():
        state_hash = tick.state_hash
        events.update(message.id for message in tick.events)
        for event in tick.input.events:
            sizes[event.device, event.kind] += len(event.data)
    started = datetime.datetime.fromtimestamp(min(abs(header.started_unix_ns) / 1e9, 1e11), datetime.UTC)
    return {
        "format_version": trace.format_version,
        "complete": trace.complete,
        "duration_s": round(trace.ticks_read * TICK_S, 6),
        "ticks": trace.ticks_read,
        "started": started.isoformat(timespec="milliseconds") if header.started_unix_ns else None,
        "world": header.world or None,
        "files": sorted(trace.files),
        "seed": header.seed,
        "wearer": header.rig.wearer or None,
        "calibration": msgspec.to_builtins(header.rig.calibration, str_keys=True),
        "state_hash": state_hash,
        "events": dict(sorted(events.items())),
        "devices": {
            device.name: {
                "driver": device.driver,
                "emulated": device.emulated is not None,
                "bytes": sizes[device.name, "received"],
                "sent_bytes": sizes[device.name, "sent"],
            }
            for device in header.rig.devices
        },
        "build": header.build,
    }


def import_capture(capture: Capture, output: Path, *, overwrite: bool) -> None:
    """Simulates the capture's session in the plain room, as fast as it will go."""
    rig = Rig((capture.device,), usual_roles(capture.device, capture.sensors))
    simulation = Simulation(PLAIN_ROOM, WorldFiles(lambda _: None), rig, seed=0)
    header = Header(PLAIN_ROOM, rig, 0, this_build(), started_unix_ns=0)
    with contextlib.closing(Recorder(output, header, simulation, overwrite=overwrite, live=False)) as recorder:
        by_tick = itertools.groupby(capture.events(), lambda event: -(-event.time_ns * TICK_HZ // 1_000_000_000))
        for number, events in by_tick:
            while simulation.ticks < number:
                recorder.tick(TickInput(tick_time_ns(simulation.ticks)))
            recorder.tick(TickInput(tick_time_ns(number), list(events)))
            if recorder.failure:
                break
    if recorder.failure:
        raise InputError(recorder.failure)


def export_raw(trace: TraceReader, device: str, output: Path, *, overwrite: bool) -> int:
    """Writes every byte that the device sent, and returns their number."""
    names = [known.name for known in trace.header.rig.devices]
    if device not in names:
        raise InputError(f"{trace.path} has no device '{device}'. {suggestion(device, names)}")
    with _output_beside(trace, output, overwrite=overwrite) as file:
        events = (event for tick in trace.ticks() for event in tick.input.events)
        return sum(file.write(event.data) for event in events if (event.device, event.kind) == (device, "received"))


def repair(trace: TraceReader, output: Path, *, overwrite: bool) -> None:
    """Copies every whole tick into a new, properly closed trace."""
    with _output_beside(trace, output, overwrite=overwrite) as file:
        writer = TraceWriter(file, trace.header)
        for name, data in trace.files.items():
            writer.add_file(name, data)
        for tick in trace.ticks():
            writer.add_tick(tick)
            if tick.number % TICK_HZ == 0:
                writer.flush()
        writer.finish()


@contextlib.contextmanager
def _output_beside(trace: TraceReader, output: Path, *, overwrite: bool) -> Iterator[BinaryIO]:
    if output.exists() and output.samefile(trace.path):
        raise InputError(f"{output} is the trace being read. Choose another name for the output.")
    try:
        with create_output(output, overwrite=overwrite) as file:
            yield file
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}. Free some disk space, or write to another disk.") from None

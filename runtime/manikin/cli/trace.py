"""`manikin trace`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from manikin.cli import common
from manikin.cli.common import AsJson, DriverOptions, Overwrite, Rate, log
from manikin_drivers.capture import Capture
from manikin_drivers.driver import driver_names, find_driver
from manikin_drivers.errors import InputError

if TYPE_CHECKING:
    from manikin.trace.reader import TraceReader

app = Typer(help="Describe, import, export and repair traces.", no_args_is_help=True, rich_markup_mode=None)

TracePath = Annotated[Path, Argument(metavar="TRACE")]
Output = Annotated[Path, Option("-o", "--output", metavar="FILE", help="The file to write.")]


def _open(path: Path) -> "TraceReader":
    from manikin.trace.reader import TraceReader

    return TraceReader(path)


@app.command()
def info(path: TracePath, as_json: AsJson = False) -> None:
    """Say what a trace holds, and whether it is whole."""
    from manikin.trace.tools import describe

    trace = _open(path)
    report = describe(trace)
    if not trace.complete:
        log.warning(trace.shortfall())
    common.print_report(report, as_json=as_json)


@app.command("import")
def import_(
    capture: Annotated[Path, Argument(metavar="CAPTURE", help="A device's raw bytes, or a .sign recording.")],
    output: Output,
    driver: Annotated[
        str | None, Option(metavar="D", help="The driver that decodes it. A .sign file needs none.")
    ] = None,
    rate: Rate = None,
    options: DriverOptions = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Make a trace from a capture: a glove becomes the right hand and a tracker the head, in a plain room."""
    from manikin.trace.tools import describe, import_capture

    by_suffix = (name for name in driver_names() if capture.suffix.lower() in find_driver(name).capture_readers)
    if (driver := driver or next(by_suffix, None)) is None:
        wired = [name for name in driver_names() if find_driver(name).link]
        raise InputError(f"{capture}: raw bytes do not say what sent them. Add --driver, one of {', '.join(wired)}.")
    if output.exists() and capture.exists() and output.samefile(capture):
        raise InputError(f"{output} is the capture being read. Choose another name for the trace.")
    import_capture(Capture(capture, driver, common.driver_settings(options), rate), output, overwrite=overwrite)
    common.print_report({"output": str(output), **describe(_open(output))}, as_json=as_json)


@app.command()
def export(
    path: TracePath,
    raw: Annotated[str, Option(metavar="DEVICE", help="Write every byte that this device sent.")],
    output: Output,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Take a device's bytes out of a trace."""
    from manikin.trace.tools import export_raw

    trace = _open(path)
    size = export_raw(trace, raw, output, overwrite=overwrite)
    if not trace.complete:
        log.warning(trace.shortfall())
    common.print_report({"output": str(output), "bytes": size}, as_json=as_json)


@app.command()
def repair(
    path: TracePath,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Default: NAME.repaired.mcap, beside the trace.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Save what can be read of a cut or damaged trace as a complete one. The original is left as it is."""
    from manikin.trace import tools

    trace = _open(path)
    output = output or path.with_suffix(".repaired.mcap")
    tools.repair(trace, output, overwrite=overwrite)
    if trace.damage:
        log.warning("%s is damaged (%s), so all from tick %d on is left out", path, trace.damage, trace.ticks_read)
    common.print_report({"output": str(output), **tools.describe(_open(output))}, as_json=as_json)

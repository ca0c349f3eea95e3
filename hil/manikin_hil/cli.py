"""`manikin hil`."""

import contextlib
import dataclasses
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option, Typer

from manikin.cli import common
from manikin.cli.common import AsJson, DriverName, DriverOptions, Overwrite, log
from manikin_drivers.errors import InputError

if TYPE_CHECKING:
    from manikin_hil.scenario.runner import Result

app = Typer(
    help="Judge drivers and worlds on emulators, traces or hardware.", no_args_is_help=True, rich_markup_mode=None
)


@app.command()
def run(
    names: Annotated[
        list[Path] | None,
        Argument(metavar="[SCENARIO]...", help="Files, folders, or bundled names. Default: all bundled."),
    ] = None,
    rig: Annotated[
        Path | None, Option("--rig", metavar="RIG", help="Use this real hardware, and prompt its wearer.")
    ] = None,
    junit: Annotated[Path | None, Option(metavar="XML", help="Write the results as JUnit XML too.")] = None,
    failures: Annotated[Path, Option(metavar="FOLDER", help="Where each failure's trace goes.")] = Path("hil-failures"),
    display: Annotated[str, Option(metavar="window|openxr|none")] = "none",
    trust: Annotated[bool, Option("--trust", help="Run a Python world that is inside a scenario's trace.")] = False,
    as_json: AsJson = False,
) -> None:
    """Run scenarios, and exit with 1 if any fails."""
    from manikin.output_files import write_output
    from manikin.rig_file import read_rig
    from manikin_hil.scenario.file import BUNDLED, read_scenario
    from manikin_hil.scenario.junit import junit_xml
    from manikin_hil.scenario.runner import Runner

    if junit and (junit.suffix.lower() != ".xml" or not junit.parent.is_dir()):
        raise InputError(
            f"{junit}: the results cannot go there. Give a name that ends in .xml, in a folder that exists."
        )
    scenarios = [read_scenario(path, trust=trust) for name in names or [BUNDLED] for path in _scenario_files(name)]
    runner = Runner(
        failures, read_rig(rig) if rig else None, lambda prompt: print(f"  >>> {prompt}", flush=True), display
    )
    results = []
    with contextlib.redirect_stdout(sys.stderr):
        for number, scenario in enumerate(scenarios, 1):
            log.info("%d of %d: %s", number, len(scenarios), scenario.title)
            results.append(runner.run(scenario))
    if junit:
        write_output(junit, junit_xml(results), overwrite=True)
    counts = {status: sum(result.status == status for result in results) for status in ("passed", "failed", "skipped")}
    if counts["skipped"] == len(results):
        raise InputError(f"no scenario can run on {rig}: {results[0].reasons[0]}. Name another, or leave out --rig.")
    if as_json:
        common.print_report({**counts, "scenarios": [dataclasses.asdict(result) for result in results]}, as_json=True)
    else:
        _print_results(results)
        print(", ".join(f"{count} {status}" for status, count in counts.items()))
    if counts["failed"]:
        raise Exit(common.CHECK_FAILED)


def _scenario_files(name: Path) -> list[Path]:
    from manikin_drivers.toml_file import read_toml
    from manikin_hil.scenario.file import BUNDLED

    if not name.is_dir():
        bundled = BUNDLED / f"{name.name}.toml"
        return [bundled if not name.exists() and len(name.parts) == 1 and bundled.is_file() else name]
    files = sorted(path for path in name.iterdir() if path.suffix.lower() == ".toml")
    if not (scenarios := [path for path in files if {"steps", "expect"} & read_toml(path).keys()]):  # and not rigs
        raise InputError(f"{name}: no scenario is in this folder. Name one that holds .toml files with expectations.")
    return scenarios


def _print_results(results: "list[Result]") -> None:
    rows = [(one.name, one.status, f"{one.seconds:.1f}", ", ".join(sorted(set(one.links.values())))) for one in results]
    common.print_table(("scenario", "result", "seconds", "through"), rows)
    for result in results:
        for line in result.reasons + [f"its trace is {result.trace}"] * bool(result.trace):
            print(f"{result.name}: {line}")


@app.command("from-trace")
def from_trace(
    path: Annotated[Path, Argument(metavar="TRACE")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="Default: NAME.toml, beside it.")
    ] = None,
    overwrite: Overwrite = False,
    as_json: AsJson = False,
) -> None:
    """Write a scenario that plays a trace into real ports, and expects what happened in it."""
    from manikin.output_files import write_output
    from manikin.trace.reader import TraceReader
    from manikin_hil.scenario.from_trace import scenario_text

    output = output or path.with_suffix(".toml")
    if output.suffix.lower() != ".toml":
        raise InputError(f"{output}: a scenario is a TOML file. Give a name that ends in .toml.")
    trace = TraceReader(path)
    write_output(output, scenario_text(trace, output).encode(), overwrite=overwrite)
    if not trace.complete:
        log.warning(trace.shortfall())
    common.print_report({"output": str(output)}, as_json=as_json)


@app.command()
def contract(driver: DriverName, options: DriverOptions = None, as_json: AsJson = False) -> None:
    """Check a driver against its emulator: handshake, axes, chunking, garbage and unplugging."""
    from manikin_drivers.recognition import readings_of
    from manikin_hil.contract.suite import run_contract

    outcome = run_contract(readings_of(driver, common.driver_settings(options))[0])
    passed = not any(outcome.breaches.values())
    if as_json:
        common.print_report({"passed": passed, **outcome._asdict()}, as_json=True)
    else:
        common.print_table(
            ("check", "result"), [(name, breach or "passed") for name, breach in outcome.breaches.items()]
        )
        common.print_report({"axes": outcome.axes, "through": outcome.through}, as_json=False)
    if not passed:
        raise Exit(common.CHECK_FAILED)

"""Measures Manikin's speed. docs/figures.md gives the method and the latest results."""

import argparse
import importlib
import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

USUAL = ("ticks", "senses", "render", "wire", "demo", "openxr", "export")
TARGETS = {
    "tick_vs_physics": 2,
    "tick_growth": 11,
    "life_vs_physics": 1,
    "sensing_growth": 15,
    "render_vs_panda3d": 0.2,
    "input_vs_floor": 2,
    "openxr_vs_wrappers": 0.4,
    "replay_vs_realtime": 0.1,
    "export_memory_growth": 1.2,
    "hour_memory_growth": 1.1,
}


def measure(group: str) -> dict[str, float]:
    """In a process of its own, so that no group inherits another's memory, threads or GL context."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure_here, group).result()


def _measure_here(group: str) -> dict[str, float]:
    return importlib.import_module(f"manikin_hil.benchmarks.{group}").measure()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument(
        "--only", nargs="+", choices=(*USUAL, "endurance"), default=USUAL, help="default: all but the last"
    )
    options, figures, status = parser.parse_args(), {}, 0
    for group in options.only:
        try:
            found = measure(group)
        except (Exception, SystemExit) as error:
            print(f"{group} could not be measured: {error!r}", file=sys.stderr)
            found, status = {}, 1
        for name, figure in found.items():
            figures[name], target = figure, TARGETS.get(name)
            verdict = "" if target is None else f"  (at most {target}: {'met' if figure <= target else 'MISSED'})"
            if not options.json:
                print(f"{name}: {figure:.3f}{verdict}", flush=True)
    if options.json:
        print(json.dumps(figures))
    return status


if __name__ == "__main__":
    sys.exit(main())

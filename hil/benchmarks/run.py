"""Measures Manikin's speed. docs/figures.md gives the method and the latest results."""

import argparse
import importlib
import json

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

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--json", action="store_true", help="print the figures as JSON")
parser.add_argument("--only", nargs="+", choices=(*USUAL, "endurance"), default=USUAL, help="default: all but the last")
options, figures = parser.parse_args(), {}
for group in options.only:
    for name, figure in importlib.import_module(f"manikin_hil.benchmarks.{group}").measure().items():
        figures[name], target = figure, TARGETS.get(name)
        verdict = "" if target is None else f"  (at most {target}: {'met' if figure <= target else 'MISSED'})"
        if not options.json:
            print(f"{name}: {figure:.3f}{verdict}", flush=True)
if options.json:
    print(json.dumps(figures))

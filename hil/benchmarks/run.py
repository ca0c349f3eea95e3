"""Measures Manikin's speed. docs/figures.md gives the method and the latest results."""

import argparse

from manikin_hil.benchmarks import measure, report

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--json", action="store_true", help="print the figures as JSON")
as_json = parser.parse_args().json
report(measure(), as_json=as_json)

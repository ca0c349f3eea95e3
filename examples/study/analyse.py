"""Prints each trial's reaction and movement times, from a trace or from a folder of `trace export --csv`."""

import csv
import sys
from pathlib import Path
from typing import Any

import numpy as np

import manikin

ONSET_M = 0.02
Marker = tuple[float, str, dict[str, Any]]


def from_trace(path: Path) -> tuple[list[Marker], np.ndarray]:
    """The markers, and rows of the time and the palm's position."""
    trace = manikin.Trace(path)
    joints = trace.joints("right")
    markers = [(one["time_s"], one["name"], one["data"]) for one in trace.markers()]
    return markers, np.column_stack([joints["time_s"], joints["position"][:, 0]])


def from_tables(folder: Path) -> tuple[list[Marker], np.ndarray]:
    with (folder / "markers.csv").open(encoding="utf-8") as file:
        markers = [(float(row["time_s"]), row["name"], row) for row in csv.DictReader(file)]
    with (folder / "joints.csv").open(encoding="utf-8") as file:
        palms = (row for row in csv.DictReader(file) if (row["part"], row["joint"]) == ("right_hand", "palm"))
        return markers, np.array([[float(row[key]) for key in ("time_s", "x_m", "y_m", "z_m")] for row in palms])


def main(path: Path) -> None:
    markers, palm = from_tables(path) if path.is_dir() else from_trace(path)
    grasps = {int(data["trial"]): time_s for time_s, name, data in markers if name == "grasp"}
    print("trial,width_m,reaction_s,movement_s")
    for go_s, name, data in markers:
        if name == "go" and (trial := int(data["trial"])) in grasps:
            reach = palm[palm[:, 0] >= go_s]
            onset_s = reach[np.argmax(np.linalg.norm(reach[:, 1:] - reach[0, 1:], axis=1) > ONSET_M), 0]
            print(f"{trial},{data['width_m']},{onset_s - go_s:.3f},{grasps[trial] - onset_s:.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

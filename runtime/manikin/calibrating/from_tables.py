"""Finds each kind's columns in a table, and gives them to its solver."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manikin.calibrating.kinds import Given
from manikin_calibration.arrays import Array
from manikin_calibration.solvers import align, body, ellipsoid, fingers, gyro, mount, pivot, screen, workspace
from manikin_calibration.solvers.fit import Fit, RefusedError
from manikin_calibration.tables import Table, read_table
from manikin_drivers.errors import InputError

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_SENSOR_NAMES = {
    "magnetometer": r"mag\w*(?: field)?|m|h",
    "accelerometer": r"acc\w*|a",
    "gyro": r"gyr\w*|g|w|angular velocity",
}
_POSITION_NAMES, _ROTATION_NAMES = r"pos\w*|p|t|trans\w*", r"q|quat\w*|rot\w*|ori\w*"

log = logging.getLogger("manikin")


@dataclass(frozen=True)
class TableOptions:
    columns: str = ""
    unit: str = "m"
    left_handed: Sequence[str] = ()
    is_saved: bool = False
    """Then its values must be in the units of samples."""


def fit_tables(kind: str, paths: Sequence[Path], options: TableOptions, given: Given) -> Fit:
    """For every kind but `align`, several files are one recording."""
    tables, unit_m = [read_table(path) for path in paths], METRES_PER_UNIT[options.unit]
    if kind == "align":
        return _fit_alignment(tables, options)
    if kind == "body":
        return body.fit_body(
            body.Measured(
                {key: value * unit_m for table in tables for key, value in _body_values(table).items()} | given.body
            )
        )
    times, parts = zip(*(_columns(kind, table, options) for table in tables), strict=True)
    if len({part.shape[1] for part in parts}) > 1:
        raise InputError(f"{paths[0]} and the files after it have different columns. Calibrate from one.")
    rows, times_s = np.concatenate(parts), times[0] if len(tables) == 1 else None
    solvers = {
        "fingers": lambda: fingers.fit_fingers(rows, max(1.0, float(np.percentile(rows, 99)))),
        "magnetometer": lambda: ellipsoid.fit_magnetometer(rows),
        "accelerometer": lambda: ellipsoid.fit_accelerometer(rows, times_s),
        "gyro": lambda: gyro.fit_gyro(rows, times_s, in_rad_s=options.is_saved),
        "mount": lambda: mount.fit_mount(rows),
        "pivot": lambda: pivot.fit_pivot(rows[:, :3], rows[:, 3:], unit_m),
        "workspace": lambda: workspace.fit_workspace(rows[:, :3] * unit_m, rows[:, 3:] * unit_m),
        "screen": lambda: screen.fit_screen(rows * unit_m),
    }
    return solvers[kind]()


def _by_name(kind: str, table: Table) -> list[int] | None:
    turn, place = table.find(_ROTATION_NAMES, "xyzw"), table.find(_POSITION_NAMES, "xyz") or table.find("", "xyz")
    if kind == "fingers":
        return table.find("", fingers.NAMES) or table.find("", fingers.NAMES[:4])
    if kind == "mount":
        return turn or table.find("", "xyzw")
    if kind in ("pivot", "align"):
        return place + turn if place and turn else None
    if kind == "workspace":
        true = table.find("true|real|ref\\w*|target", "xyz")
        return place + true if place and true and place != true else None
    if kind in _SENSOR_NAMES and not (own := table.find(_SENSOR_NAMES[kind], "xyz")):
        return [] if any(table.find(names, "xyz") for names in _SENSOR_NAMES.values()) else place
    return own if kind in _SENSOR_NAMES else place


_LAYOUTS = {
    "fingers": ("thumb index middle ring [little]", (5, 4)),
    "mount": ("qx qy qz qw", (4,)),
    "pivot": ("x y z qx qy qz qw", (7,)),
    "align": ("x y z qx qy qz qw", (7,)),
    "workspace": ("x y z true_x true_y true_z", (6,)),
}


def _columns(kind: str, table: Table, options: TableOptions) -> tuple[Array | None, Array]:
    """The times if it has any, and the values."""
    layout, counts = _LAYOUTS.get(kind, ("x y z", (3,)))
    time = None if options.columns else table.time_column()
    columns = table.chosen(options.columns) if options.columns else _by_name(kind, table)
    if columns is None:
        columns = [column for column in table.numeric if column != time]
    if time is None and len(columns) - 1 in counts and (options.columns or _runs_on(table.values[:, columns[0]])):
        is_finger = kind == "fingers" and len(columns) == 5 and bool(options.columns)
        time, columns = (None, columns) if is_finger else (columns[0], columns[1:])
    if len(columns) not in counts or (kind == "align" and time is None):
        wanted = f"time {layout}" if kind == "align" else f"[time] {layout}"
        raise InputError(f"{table.path}: {kind} needs the columns {wanted}. Say which those are with --columns.")
    rows = table.rows(columns if time is None else [time, *columns])
    if layout.endswith("qw"):
        rows = _with_rotations(table, rows)
    return (None, rows) if time is None else (rows[:, 0] * table.seconds_per_unit(time), rows[:, 1:])


def _runs_on(column: Array) -> bool:
    steps = np.diff(column[np.isfinite(column)])
    return bool(len(steps) and (steps >= 0).mean() > 0.95 and (steps > 0).mean() > 0.3)


def _with_rotations(table: Table, rows: Array) -> Array:
    """Loggers write zeros while they have no pose."""
    sizes = np.linalg.norm(rows[:, -4:], axis=1)
    is_unit = np.abs(sizes - 1) < 0.05
    if is_unit.sum() <= 0.8 * np.count_nonzero(sizes):
        raise InputError(f"{table.path}: its last four columns are no unit quaternions. Say which are with --columns.")
    if not is_unit.all():
        log.warning("%s: %d rows with no rotation are left out", table.path, (~is_unit).sum())
    return rows[is_unit]


def _body_values(table: Table) -> dict[str, float]:
    found = {key: table.find("", [key.removesuffix("_m").replace("_", " ?")]) for key in body.USUAL}
    if not table.names and len(table.numeric) == len(found):
        found = {key: [column] for key, column in zip(found, table.numeric, strict=True)}
    if not any(found.values()):
        raise InputError(f"{table.path}: body needs a column named {', '.join(body.USUAL)}. Add a header.")
    return {key: float(np.median(table.rows(columns))) for key, columns in found.items() if columns}


def _fit_alignment(tables: list[Table], options: TableOptions) -> Fit:
    if len(tables) != 2:
        raise InputError("align takes two tables, or one trace. Give first the system whose space stays.")
    names = [
        {letter, str(table.path).lower(), table.path.name.lower()} for letter, table in zip("ab", tables, strict=True)
    ]
    mirrored = {word.lower() for word in options.left_handed}
    if unknown := mirrored - names[0] - names[1]:
        raise InputError(f"--left-handed {min(unknown)} names neither table. Give A or B.")
    tracks = []
    for table, own_names in zip(tables, names, strict=True):
        times_s, rows = _columns("align", table, options)
        assert times_s is not None
        rows = rows * (1, 1, -1, -1, -1, 1, 1) if own_names & mirrored else rows
        tracks.append(align.Track(times_s, rows[:, :3] * METRES_PER_UNIT[options.unit], rows[:, 3:]))
    try:
        return align.fit_alignment(tracks[0], tracks[1])
    except align.MirroredError:
        if mirrored:
            raise RefusedError(
                "with --left-handed, the two are mirror images. Leave it out, or give it for both."
            ) from None
        # The poses show only that the two disagree. A header may say which is a game engine's.
        is_a = any(engine in " ".join(tables[0].names).lower() for engine in ("unity", "unreal"))
        (one, letter), (other, other_letter) = sorted(
            zip(tables, "AB", strict=True), key=lambda pair: (pair[1] == "A") != is_a
        )
        raise RefusedError(
            f"{one.path} is left-handed, as Unity's poses are. Add --left-handed {letter} to convert it. "
            f"(If it is {other.path.name} that is left-handed, give {other_letter} instead.)"
        ) from None

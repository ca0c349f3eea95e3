"""A physical screen, from its touched corners or from a ruler."""

import numpy as np
from scipy.spatial.transform import Rotation

from manikin_calibration.arrays import Array
from manikin_calibration.profile import Screen
from manikin_calibration.solvers.fit import Fit, Panel, RefusedError, plain, rms

CORNERS = {"top left": (-1, 1), "top right": (1, 1), "bottom right": (1, -1), "bottom left": (-1, -1)}
_AGAIN = f"Hold the sensor still at each corner of the picture: {', '.join(CORNERS)}."
_SIGNS = np.array(list(CORNERS.values()), float)
_GOOD_SHARE, _WORST_SHARE = 0.01, 0.04  # of the diagonal


def corners_of(width_m: float, height_m: float, distance_m: float) -> Array:
    """Of an upright screen straight ahead."""
    return np.column_stack([_SIGNS * (width_m / 2, height_m / 2), np.full(4, -distance_m)])


def fit_screen(corners: Array, *, from_eyes: bool = False) -> Fit:
    if len(corners) != len(CORNERS):
        raise RefusedError(f"{len(corners)} corners were touched, not four. {_AGAIN}")
    centre = corners.mean(0)
    across, upward = _SIGNS.T @ (corners - centre) / 2
    width_m, height_m = float(np.linalg.norm(across)), float(np.linalg.norm(upward))
    if not 0.05 <= min(width_m, height_m) <= max(width_m, height_m) <= 50 or not np.cross(across, upward).any():
        raise RefusedError(f"the corners make a screen of {width_m:.3g} by {height_m:.3g} m. {_AGAIN}")
    flat = corners_of(width_m, height_m, 0.0)
    turn, _ = Rotation.align_vectors(corners - centre, flat)
    fitted = centre + turn.apply(flat)
    error_m = rms(np.linalg.norm(fitted - corners, axis=1))
    if (share := error_m / float(np.hypot(width_m, height_m))) > _WORST_SHARE:
        raise RefusedError(f"the corners are {error_m * 1000:.0f} mm from any rectangle. {_AGAIN}")

    def panel(title: str, points: Array) -> Panel:
        x, y, _ = turn.inv().apply(points - centre).T
        return Panel(title, ("across, m", "up, m"), {"corners": (x, y)}, is_map=True)

    found = Screen(plain(width_m), plain(height_m), plain(centre), plain(turn.as_quat()), from_eyes)
    figures = {key: getattr(found, key) for key in ("width_m", "height_m", "position", "orientation")}
    what = "the corners' RMS distance from a rectangle, in metres"
    return Fit(
        found,
        figures,
        error_m,
        what,
        _AGAIN * (share > _GOOD_SHARE),
        panel("touched", corners),
        panel("fitted", fitted),
    )

"""Each bend sensor's range, and the curl from which this wearer's finger counts as bent."""

import numpy as np
from scipy.ndimage import median_filter

from manikin_calibration.arrays import Array
from manikin_calibration.profile import FingerRanges
from manikin_calibration.solvers.fit import Fit, Panel, RefusedError, against, need_rows, plain
from manikin_calibration.solvers.stillness import runs_of

NAMES = ("thumb", "index", "middle", "ring", "little")
_AGAIN = "Open your hand flat and close it to a fist, slowly, three times or more."
_LEAST_RANGE, _MOST_NOISE, _GOOD_NOISE = 0.02, 0.12, 0.03
_MOST_SHIFT = 0.35
_RESTING_SHARE = 0.08


def closings(readings: Array) -> int:
    """How often the hand has clearly gone from one extreme to the other and back."""
    hand = median_filter(readings[:, 1:3].mean(1), 5, mode="nearest")
    low, high = _extremes(hand)
    if high - low < _LEAST_RANGE:
        return 0
    ends = np.sign(hand - (low + high) / 2)[np.abs(hand - (low + high) / 2) > 0.3 * (high - low)]
    return int(np.count_nonzero(np.diff(ends))) // 2


def fit_fingers(readings: Array, full_scale: float = 1.0) -> Fit:
    need_rows(len(readings), 20, _AGAIN)
    smooth, names = median_filter(readings, (5, 1), mode="nearest"), NAMES[: readings.shape[1]]
    low, high = np.array([_extremes(finger) for finger in smooth.T]).T
    noise = 1.48 * np.median(np.abs(np.diff(readings, 2, axis=0)), 0) / np.sqrt(6)
    is_collapsed = (high - low < _LEAST_RANGE * full_scale) | (noise > _MOST_NOISE * (high - low))
    if collapsed := [f"{names[at]} ({low[at]:.4g} to {high[at]:.4g})" for at in np.flatnonzero(is_collapsed)]:
        raise RefusedError(
            f"the range has collapsed for {', '.join(collapsed)}. Check each sensor and its wires. {_AGAIN}"
        )
    curls = (smooth - low) / (high - low)
    _refuse_a_shift(curls, names)
    # A sensor that is wired the other way round falls as the rest rise.
    is_reversed = np.median(np.atleast_2d(np.corrcoef(curls.T)), 1) < -0.7
    opened, closed = np.choose(is_reversed, [low, high]), np.choose(is_reversed, [high, low])
    curls = np.clip((smooth - opened) / (closed - opened), 0, 1)
    found = FingerRanges(plain(opened), plain(closed), plain([_threshold(finger) for finger in curls.T]))
    worst, rows = float((noise / (high - low)).max()), np.arange(len(readings), dtype=float)
    return Fit(
        found,
        {"open": found.open, "closed": found.closed, "bent_at": found.bent_at},
        worst,
        "the noisiest finger's noise, as a share of its range",
        "A finger is noisy. Check its wires, or set smoothing = true in the rig." * (worst > _GOOD_NOISE),
        Panel("raw", ("reading", "value"), against(rows, readings, names)),
        Panel(
            "calibrated",
            ("reading", "curl"),
            against(rows, np.clip((readings - opened) / (closed - opened), 0, 1), names),
        ),
    )


def _extremes(finger: Array) -> tuple[float, float]:
    """Somewhat inside the very ends, so that a hand which tries a little less hard still reaches them."""
    middle = np.percentile(finger, [1.5, 98.5]).mean()
    return float(np.percentile(finger[finger <= middle], 15)), float(np.percentile(finger[finger >= middle], 85))


def _refuse_a_shift(curls: Array, names: tuple[str, ...]) -> None:
    """A glove that slips moves both ends of a range the same way. A hand that rests moves only one."""
    first, second = (np.array([_extremes(finger) for finger in half.T]) for half in np.array_split(curls, 2))
    shifts = second - first
    has_slipped = (np.abs(shifts).min(1) > _MOST_SHIFT) & (shifts.prod(1) > 0)
    has_slipped &= np.minimum(np.ptp(first, axis=1), np.ptp(second, axis=1)) > 0.2
    if has_slipped.any():
        raise RefusedError(f"the range of the {names[has_slipped.argmax()]} changed midway. Settle the glove. {_AGAIN}")


def _threshold(curls: Array) -> float:
    """Half way to a fist from the most that the finger curls while it is only resting."""
    resting = [
        level
        for level in np.arange(0.1, 0.61, 0.05)
        if runs_of(np.abs(curls - level) < 0.04, max(5, round(_RESTING_SHARE * len(curls))))
    ]
    return round((1 + max(resting, default=0.0)) / 2, 3)

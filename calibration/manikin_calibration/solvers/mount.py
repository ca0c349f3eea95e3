"""How a sensor sits on a head or a hand: a nod gives its sideways axis, and a turn its vertical."""

import numpy as np
from scipy.spatial.transform import Rotation

from manikin_calibration.arrays import Array
from manikin_calibration.profile import Mount
from manikin_calibration.solvers.fit import Fit, Panel, RefusedError, against, need_rows, plain, rms

_AGAIN = "Hold it level and still, nod down and back, then turn left and right."
_UP = np.array([0.0, 1.0, 0.0])
_CLEAR_DEG, _ENOUGH_DEG = 10.0, 18.0
_GOOD_DEG, _WORST_DEG = 8.0, 20.0
_TRUSTED_TILT_DEG = 10.0  # within this, the device's vertical is likelier right than the wearer's


def swings_deg(orientations: Array) -> tuple[float, float]:
    """The largest nod and the largest turn so far."""
    _, turns, is_turn = _from_neutral(Rotation.from_quat(orientations))
    sizes = np.linalg.norm(turns, axis=1)
    return float(sizes[~is_turn].max(initial=0)), float(sizes[is_turn].max(initial=0))


def fit_mount(orientations: Array, *, measures_yaw: bool = True) -> Fit:
    """It starts in the neutral pose, and its first nod is downward."""
    need_rows(len(orientations), 20, _AGAIN)
    sensed = Rotation.from_quat(orientations)
    neutral, turns, is_turn = _from_neutral(sensed)
    if not measures_yaw:
        still_deg = rms(np.linalg.norm(turns[: len(turns) // 4], axis=1))
        return _judged(
            sensed, neutral.inv(), Rotation.identity(), still_deg, "its unsteadiness while level, in degrees"
        )
    sizes = np.linalg.norm(turns, axis=1)
    for name, chosen in (("nod", ~is_turn), ("turn", is_turn)):
        if (largest := sizes[chosen].max(initial=0)) < _ENOUGH_DEG:
            raise RefusedError(f"the largest {name} was {largest:.0f} degrees, which covers too little. {_AGAIN}")
    nods, pans = (turns[chosen & (sizes > _CLEAR_DEG)] for chosen in (~is_turn, is_turn))
    right, up = (np.linalg.svd(group, full_matrices=False)[2][0] for group in (nods, pans))
    right, up = right * -np.sign(nods[0] @ right), up * np.sign(neutral.apply(up) @ _UP)
    askew = [
        np.linalg.norm(np.cross(group, axis), axis=1) / np.linalg.norm(group, axis=1)
        for group, axis in ((nods, right), (pans, up))
    ]
    residual_deg = float(np.degrees(np.arcsin(min(1.0, max(abs(right @ up), *map(rms, askew))))))
    level, _ = Rotation.align_vectors([_UP], [neutral.apply(up)])
    if np.degrees(level.magnitude()) < _TRUSTED_TILT_DEG:
        level, up = Rotation.identity(), neutral.inv().apply(_UP)
    mount, _ = Rotation.align_vectors([up, right], [_UP, [1, 0, 0]], [np.inf, 1])
    return _judged(
        sensed, mount, level, residual_deg, "how far the nod and the turn were from pure and square, in degrees"
    )


def _from_neutral(sensed: Rotation) -> tuple[Rotation, Array, Array]:
    """The neutral pose; each pose's turn from it, in degrees in the sensor's frame; and which are sideways."""
    neutral = sensed[: max(1, min(20, len(sensed) // 20))].mean()
    turns = (neutral.inv() * sensed).as_rotvec(degrees=True)
    return neutral, turns, np.abs(neutral.apply(turns) @ _UP) > np.linalg.norm(turns, axis=1) / np.sqrt(2)


def _judged(sensed: Rotation, mount: Rotation, level: Rotation, residual_deg: float, residual_of: str) -> Fit:
    if residual_deg > _WORST_DEG:
        raise RefusedError(f"the motions were {residual_deg:.0f} degrees from pure, or the sensor slipped. {_AGAIN}")

    def panel(title: str, poses: Rotation) -> Panel:
        angles = np.unwrap(poses.as_euler("YXZ", degrees=True, suppress_warnings=True), period=360, axis=0)
        return Panel(
            title, ("reading", "degrees"), against(np.arange(len(poses), dtype=float), angles, ("yaw", "pitch", "roll"))
        )

    found = Mount(plain(mount.as_quat()), plain(level.as_quat()))
    figures = {"rotation": found.rotation, "tilt_deg": float(np.degrees(mount.magnitude())), "level": found.level}
    advice = _AGAIN * (residual_deg > _GOOD_DEG)
    return Fit(
        found,
        figures,
        residual_deg,
        residual_of,
        advice,
        panel("raw", sensed),
        panel("calibrated", level * sensed * mount),
    )

"""Which bodies touch. Only changes reach Python, so a pile at rest costs little."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from manikin.formats.mesh import Floats, Indices
from manikin.physics.compiled import Compiled
from manikin.physics.model import FIXED_GROUP, TWIN_GROUP
from manikin_drivers.geometry import Vec3

Pair = tuple[int, int]
"""Two ids, the lower first."""
NOW = -1
_PARTED_TICKS = 9  # a contact that breaks for less than this is the same contact
_OFFSET, _SHIFT = 8, 31
_LEVEL = 0.7


class Contacts(NamedTuple):
    codes: Indices
    """One for each pair, in order."""
    points: Floats


def real_contacts(compiled: Compiled) -> Contacts:
    """Of the last substep, with repeats. A living thing's footing is left out."""
    found, groups = compiled.data.contact, compiled.model.geom_group
    geoms, points = found.geom, found.pos
    if compiled.is_living.any():
        kinds = groups[geoms]
        is_footing = (
            compiled.is_living[geoms].any(1) & (kinds.min(1) == FIXED_GROUP) & (np.abs(found.frame[:, 1]) > _LEVEL)
        )
        kept = (kinds.max(1) < TWIN_GROUP) & ~is_footing
        geoms, points = geoms[kept], points[kept]
    first, second = compiled.geom_ids[geoms].T + _OFFSET
    return Contacts(np.minimum(first, second) << _SHIFT | np.maximum(first, second), points.copy())


def _pairs(codes: Indices) -> Iterator[Pair]:
    return (((code >> _SHIFT) - _OFFSET, (code & (1 << _SHIFT) - 1) - _OFFSET) for code in codes.tolist())


class Touching:
    def __init__(self, saved: list[tuple[int, int, int]] | None = None) -> None:
        self.pairs: dict[Pair, int] = {(a, b): seen for a, b, seen in saved or ()}
        """With NOW, or else the tick at which they parted or fell asleep."""
        now = [(a + _OFFSET) << _SHIFT | b + _OFFSET for (a, b), seen in self.pairs.items() if seen == NOW]
        self._codes, self._last = np.array(sorted(now), np.intp), b"?"

    def save(self) -> list[tuple[int, int, int]]:
        return [(*pair, seen) for pair, seen in self.pairs.items()]

    def update(self, contacts: Contacts, tick: int) -> list[tuple[Pair, Vec3]]:
        """Returns the contacts that have begun."""
        if (raw := contacts.codes.tobytes()) == self._last:
            return []
        (codes, firsts), self._last = np.unique(contacts.codes, return_index=True), raw
        is_new = ~np.isin(codes, self._codes, assume_unique=True, kind="sort")
        self.pairs.update(
            dict.fromkeys(_pairs(self._codes[~np.isin(self._codes, codes, assume_unique=True, kind="sort")]), tick)
        )
        self._codes, begun = codes, []
        for pair, (x, y, z) in zip(_pairs(codes[is_new]), contacts.points[firsts[is_new]].tolist(), strict=True):
            begun += [] if pair in self.pairs else [(pair, (x, y, z))]
            self.pairs[pair] = NOW
        return begun

    def forget(self, tick: int, exists: Callable[[int], bool], is_still: Callable[[int], bool]) -> None:
        """MuJoCo reports no contacts between two bodies that are still, so those are kept."""
        if tick % _PARTED_TICKS == 0:
            self.pairs = {
                (a, b): seen
                for (a, b), seen in self.pairs.items()
                if seen == NOW
                or (exists(a) and exists(b) and (tick - seen < _PARTED_TICKS or (is_still(a) and is_still(b))))
            }

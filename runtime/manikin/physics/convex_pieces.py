"""Splits a mesh into convex pieces, because MuJoCo collides a mesh as its convex hull.

A set of triangles becomes one piece if its hull stays close to those triangles everywhere. Otherwise it is
halved and each half is tried. So a convex part stays solid, and a concave one becomes a shell.
"""

import heapq
import itertools

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull, KDTree, QhullError

from manikin.formats.mesh import Floats, Indices, area_vectors, unit_rows

MOST_PIECES = 512
ROOM_SIZE_M = 1.8
"""A fixed part this large on every side could hold a person, and is hollow even if it is convex."""

_TOLERANCE_SHARE, _LARGEST_TOLERANCE_M = 0.01, 0.02
_THINNEST_M, _THICKEST_M = 0.002, 0.03
_MOST_PROBED_FACES = 32
_NEAR_TRIANGLES = 24


def convex_pieces(corners: Floats, *, fixed: bool) -> list[Floats]:
    """`corners` holds the points, in metres, of triangles that have area. Returns the points of each piece."""
    _, welded = np.unique(corners.reshape(-1, 3).round(7) + 0.0, axis=0, return_inverse=True)
    triangles = welded.reshape(-1, 3)
    size_m = float(np.linalg.norm(_extents(corners)))
    tolerance_m = min(size_m * _TOLERANCE_SHARE, _LARGEST_TOLERANCE_M)
    front, back = np.empty_like(corners), np.empty_like(corners)
    order = itertools.count()
    # The worst piece is split first, so that a mesh which runs out of pieces is evenly coarse.
    worst_first: list[tuple[float, int, Indices]] = []
    for part in _connected_parts(triangles):
        is_room = fixed and _extents(corners[part]).min() >= ROOM_SIZE_M
        front[part], back[part] = _thickened(corners[part], triangles[part], size_m, is_room=is_room)
        gap_m = size_m if is_room else _hull_gap_m(corners[part])
        heapq.heappush(worst_first, (-gap_m, next(order), part))
    while -worst_first[0][0] > tolerance_m and len(worst_first) < MOST_PIECES:
        for half in _halves(corners, heapq.heappop(worst_first)[2]):
            heapq.heappush(worst_first, (-_hull_gap_m(corners[half]), next(order), half))
    return [_hull_points(np.concatenate([front[part], back[part]]).reshape(-1, 3)) for *_, part in worst_first]


def _extents(corners: Floats) -> Floats:
    extents: Floats = np.ptp(corners.reshape(-1, 3), axis=0)
    return extents


def _connected_parts(triangles: Indices) -> list[Indices]:
    links = (triangles[:, :2].ravel(), triangles[:, 1:].ravel())
    graph = coo_matrix((np.ones(len(links[0])), links), shape=(triangles.max() + 1,) * 2)
    labels = connected_components(graph, directed=False)[1][triangles[:, 0]]
    parts = np.unique(labels)
    if len(parts) > MOST_PIECES // 2:  # loose triangles, not parts
        return [np.arange(len(triangles))]
    return [np.flatnonzero(labels == part) for part in parts]


def _thickened(corners: Floats, triangles: Indices, size_m: float, *, is_room: bool) -> tuple[Floats, Floats]:
    """The two faces of a slab for each triangle: behind the surface where it has a behind, else astride it."""
    areas = area_vectors(corners)
    normals = unit_rows(areas)[:, None]
    thickness_m = float(np.clip(size_m * _TOLERANCE_SHARE, 2 * _THINNEST_M, _THICKEST_M))
    starts, ends, base = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel(), triangles.max() + 1
    is_closed = np.array_equal(np.sort(starts * base + ends), np.sort(ends * base + starts))
    volume = float((corners[:, 0] * areas).sum()) / 3
    mean_wall_m = 2 * abs(volume) / float(np.linalg.norm(areas, axis=1).sum())
    if is_closed and not is_room and mean_wall_m > _THINNEST_M:
        return corners, corners - np.sign(volume) * normals * min(thickness_m, mean_wall_m / 2)
    half_m = min(thickness_m / 2, 0.005)
    return corners + normals * half_m, corners - normals * half_m


def _hull_gap_m(corners: Floats) -> float:
    """How far the hull of these triangles strays from them, as it does across a hollow or a doorway."""
    if len(corners) == 1:
        return 0.0
    points = np.unique(corners.reshape(-1, 3), axis=0)
    if len(points) < 4:
        return 0.0
    # Joggling lets Qhull take points that lie in a plane.
    faces = points[ConvexHull(points, qhull_options="QJ").simplices]
    faces = faces[np.argsort(-np.linalg.norm(area_vectors(faces), axis=1))[:_MOST_PROBED_FACES]]
    weights = np.array([[2, 2, 2], [4, 1, 1], [1, 4, 1], [1, 1, 4], [3, 3, 0], [0, 3, 3], [3, 0, 3]]) / 6
    probes = (weights @ faces).reshape(-1, 3)
    near = np.broadcast_to(np.arange(len(corners)), (len(probes), len(corners)))
    if len(corners) > 2 * _NEAR_TRIANGLES:
        # A large triangle can be near a probe while its centre is far.
        largest = np.argsort(-np.linalg.norm(area_vectors(corners), axis=1))[:_NEAR_TRIANGLES]
        near = np.hstack([KDTree(corners.mean(1)).query(probes, _NEAR_TRIANGLES)[1], near[:, largest]])
    return float(_distances(probes[:, None], corners[near]).min(1).max())


def _distances(points: Floats, corners: Floats) -> Floats:
    """From each point to each of its triangles."""
    edges = np.roll(corners, -1, axis=-2) - corners
    offsets = points[..., None, :] - corners
    along = np.clip((offsets * edges).sum(-1) / (edges * edges).sum(-1), 0, 1)
    to_edges = np.linalg.norm(offsets - along[..., None] * edges, axis=-1).min(-1)
    normals = unit_rows(np.cross(edges[..., 0, :], edges[..., 1, :]))
    is_over = ((np.cross(edges, offsets) * normals[..., None, :]).sum(-1) >= 0).all(-1)
    return np.where(is_over, np.abs((offsets[..., 0, :] * normals).sum(-1)), to_edges)


def _halves(corners: Floats, part: Indices) -> list[Indices]:
    centres = corners[part].mean(1)
    along = centres[:, np.ptp(centres, axis=0).argmax()]
    order = np.argsort(along, kind="stable")
    cut = int(np.clip(np.searchsorted(along[order], (along.min() + along.max()) / 2), 1, max(1, len(part) - 1)))
    return [half for half in (part[order[:cut]], part[order[cut:]]) if len(half)]


def _hull_points(points: Floats) -> Floats:
    try:
        hull: Floats = points[ConvexHull(points).vertices]
    except QhullError:  # a sliver: give it some body
        hull = (points[:, None] + np.vstack([np.eye(3), -np.eye(3)]) * _THINNEST_M / 2).reshape(-1, 3)
    return hull

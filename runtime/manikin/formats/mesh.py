"""Triangle meshes, as every reader returns them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Pixels = NDArray[np.uint8]

MOST_TRIANGLES = 1_000_000
LARGEST_COORDINATE = 1e12


@dataclass(frozen=True, eq=False)
class Mesh:
    """Colours, texture coordinates and normals are given for each corner of each triangle."""

    vertices: Floats
    triangles: Indices
    colors: Floats | None = None
    """sRGB and alpha, from 0 to 1."""
    uvs: Floats | None = None
    normals: Floats | None = None
    image: Pixels | None = None
    """RGBA, top row first."""


@dataclass(frozen=True, eq=False)
class Model:
    """A file's meshes, one for each material, in the file's own units."""

    meshes: tuple[Mesh, ...]
    vertex_count: int
    in_metres: bool = False
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def corners(self) -> Floats:
        """Every triangle's three points."""
        return np.concatenate([mesh.vertices[mesh.triangles] for mesh in self.meshes])

    @cached_property
    def bounds(self) -> Floats:
        points = np.concatenate([mesh.vertices for mesh in self.meshes])
        return np.array([points.min(0), points.max(0)]) if len(points) else np.zeros((2, 3))

    @property
    def area(self) -> float:
        return float(np.linalg.norm(area_vectors(self.corners), axis=1).sum())


def area_vectors(corners: Floats) -> Floats:
    """Each triangle's normal, as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def unit_rows(vectors: Floats) -> Floats:
    lengths: Floats = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.maximum(lengths, 1e-300)

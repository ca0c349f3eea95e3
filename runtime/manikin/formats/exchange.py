"""OBJ, STL and glTF, through trimesh."""

import io
import logging
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

import numpy as np
import trimesh

from manikin.formats.images import pixels_of
from manikin.formats.mesh import LARGEST_COORDINATE, MOST_TRIANGLES, Floats, Mesh, Model
from manikin_drivers.errors import InputError
from manikin_drivers.files import decode_text

logging.getLogger("trimesh").addHandler(logging.NullHandler())


class _Neighbours(trimesh.resolvers.Resolver):
    """Hands trimesh the files that a model refers to, so that it never opens one itself."""

    def __init__(self, read: Callable[[str], bytes | None]) -> None:
        self._read = read
        self.missing: list[str] = []

    def get(self, key: str) -> bytes:
        name = unquote(key.strip())
        if (data := self._read(name)) is None:
            self.missing.append(name)
            raise FileNotFoundError(name)
        return decode_text(data).encode() if name.lower().endswith(".mtl") else data

    def write(self, name: str, data: Any) -> None:
        raise PermissionError(name)

    def namespaced(self, namespace: str) -> "_Neighbours":
        return _Neighbours(lambda name: self._read(f"{namespace}/{name}"))

    def keys(self) -> list[str]:
        return []


def read_exchange(data: bytes, name: str, read_neighbour: Callable[[str], bytes | None]) -> Model:
    kind = name.rpartition(".")[2].lower()
    neighbours = _Neighbours(read_neighbour)
    try:
        scene = trimesh.load_scene(io.BytesIO(_tidied(data, kind)), kind, neighbours, process=False)
        meshes = tuple(
            _mesh_of(scene.geometry[geometry], transform, name, is_gltf=kind in ("glb", "gltf"))
            for transform, geometry in (scene.graph[node] for node in scene.graph.nodes_geometry)
            if isinstance(scene.geometry[geometry], trimesh.Trimesh) and len(scene.geometry[geometry].faces)
        )
    except InputError:
        raise
    except Exception as error:  # trimesh has no error type of its own
        cause = f"'{neighbours.missing[0]}' is missing" if neighbours.missing else repr(error)[:120]
        raise InputError(f"{name}: not a readable {kind} file ({cause}). Export it again.") from None
    if not meshes:
        raise InputError(f"{name}: holds no triangles that can be read as {kind}. Export it again as a mesh.")
    if sum(len(mesh.triangles) for mesh in meshes) > MOST_TRIANGLES:
        raise InputError(f"{name}: over the limit of {MOST_TRIANGLES:,} triangles. Simplify the mesh.")
    # These formats repeat a point for each of its normals or triangles.
    points = np.unique(np.concatenate([mesh.vertices for mesh in meshes]), axis=0)
    warnings = [f"{name}: '{missing}' is missing, so colours may be too" for missing in neighbours.missing]
    return Model(meshes, len(points), in_metres=kind in ("glb", "gltf"), warnings=warnings)


def _tidied(data: bytes, kind: str) -> bytes:
    is_binary_stl = kind == "stl" and len(data) == 84 + 50 * int.from_bytes(data[80:84], "little")
    if kind == "glb" or is_binary_stl:
        return data
    text = decode_text(data)
    if kind == "obj":
        # trimesh silently skips a line that is indented, commented, or set out with tabs or capitals.
        lines = (re.sub(r"(^|\s)#.*", "", line).split() for line in text.split("\n"))
        text = "\n".join(" ".join([words[0].lower(), *words[1:]]) for words in lines if words)
    return text.encode()


def _mesh_of(source: Any, transform: Floats, name: str, *, is_gltf: bool) -> Mesh:
    vertices = trimesh.transform_points(np.asarray(source.vertices, dtype=float), transform)
    triangles = np.asarray(source.faces, dtype=np.intp)
    if not (np.abs(vertices[triangles]) <= LARGEST_COORDINATE).all() or not np.isfinite(vertices).all():
        raise InputError(f"{name}: a coordinate is not a usable number. Export it again.")
    visual = source.visual
    colors = uvs = image = None
    if visual.kind == "vertex":
        colors = np.asarray(visual.vertex_colors)[triangles] / 255
    elif visual.kind == "face":
        colors = np.repeat(np.asarray(visual.face_colors)[:, None], 3, axis=1) / 255
    elif visual.kind == "texture":
        material = visual.material
        picture = material.baseColorTexture if is_gltf else getattr(material, "image", None)
        if visual.uv is not None and len(visual.uv) == len(vertices):
            uvs = np.nan_to_num(np.asarray(visual.uv, dtype=float))[triangles]
            image = None if picture is None else pixels_of(picture, name)
        tint = material.baseColorFactor if is_gltf else None if picture else material.main_color
        if tint is not None:
            colors = np.tile(np.asarray(tint) / 255, (len(triangles), 3, 1))
    if colors is not None and is_gltf:  # glTF's colours are linear
        colors[..., :3] = np.where(colors < 0.0031308, 12.92 * colors, 1.055 * colors ** (1 / 2.4) - 0.055)[..., :3]
    return Mesh(vertices, triangles, colors, uvs, image=image)

"""Makes the demo's textures and meshes. Run it after changing it, and commit what it writes."""

from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from manikin.formats.mesh import Floats

_FOLDER = Path(__file__).parent / "manikin" / "demo"
_SIDE_PX = 256
_RANDOM = np.random.default_rng(1992)


def _noise(blur_px: tuple[float, float]) -> Floats:
    """It tiles, and its spread is 1."""
    field: Floats = gaussian_filter(_RANDOM.normal(size=(_SIDE_PX, _SIDE_PX)), blur_px, mode="wrap")
    return field / field.std()


def _save(name: str, colors: Floats) -> None:
    Image.fromarray(colors.clip(0, 255).astype(np.uint8)).quantize(64).save(_FOLDER / name, optimize=True)


def _wood() -> None:
    row = np.arange(_SIDE_PX)[:, None]
    planks = _RANDOM.normal(size=4)[row // 64] * 0.05 - 0.3 * (row % 64 == 0)
    shade = 1 + planks + 0.05 * _noise((0.7, 30)) + 0.03 * _noise((3, 40))
    _save("wood.png", shade[..., None] * (186, 138, 92))


def _bricks() -> None:
    row, column = np.indices((_SIDE_PX, _SIDE_PX))
    course, along = row // 32, (column + 32 * (row // 32 % 2)) % _SIDE_PX
    shade = 1 + 0.07 * _RANDOM.normal(size=(8, 4))[course, along // 64] + 0.03 * _noise((1, 1))
    is_mortar = (row % 32 < 3) | (along % 64 < 3)
    _save("bricks.png", np.where(is_mortar[..., None], (214, 204, 190), shade[..., None] * (196, 122, 94)))


def _turned(name: str, note: str, profile: list[tuple[float, float]], sides: int) -> None:
    """Turns a profile of radius and height about y, and closes both ends."""
    angles = np.arange(sides) * 2 * np.pi / sides
    points = [f"{r * np.cos(a):.3f} {y:g} {r * np.sin(a):.3f}" for r, y in profile for a in angles]
    faces = [list(range(sides)), list(reversed(range(len(points) - sides, len(points))))]
    for first in range(0, len(points) - sides, sides):
        faces += [
            [first + i, first + sides + i, first + sides + (i + 1) % sides, first + (i + 1) % sides]
            for i in range(sides)
        ]
    lines = [" ".join(map(str, [len(face), *face])) for face in faces]
    (_FOLDER / name).write_text("\n".join(["OFF", f"# {note}", f"{len(points)} {len(faces)} 0", *points, *lines, ""]))


if __name__ == "__main__":
    _wood()
    _bricks()
    _turned("basket.off", "A hollow tub, in tenths of a metre.", [(3.6, 0), (5.2, 5), (4.8, 5), (3.3, 0.4)], 10)
    _turned(
        "fir.off",
        "A fir's crown, one unit high.",
        [(0.36, 0), (0.16, 0.36), (0.28, 0.33), (0.1, 0.66), (0.19, 0.63), (0.001, 1)],
        7,
    )

"""Builds the workshop's type-files. Lengths are in tenths of a metre."""

import math
from pathlib import Path

from manikin import Element, Envelope, Noise, ObjectType


def turned(*profile: tuple[float, float], sides: int = 10) -> str:
    """OFF text for a profile of radius and height, turned about y and closed at both ends."""
    angles = [math.tau * side / sides for side in range(sides)]
    points = [f"{r * math.cos(a):.2f} {y:g} {r * math.sin(a):.2f}" for r, y in profile for a in angles]
    faces = [list(range(sides)), list(range(len(points) - 1, len(points) - sides - 1, -1))]
    for ring in range(0, len(points) - sides, sides):
        ahead = [(ring + side, ring + (side + 1) % sides) for side in range(sides)]
        faces += [[a, a + sides, b + sides, b] for a, b in ahead]
    return "\n".join([f"{len(points)} {len(faces)} 0", *points, *(" ".join(map(str, [len(f), *f])) for f in faces)])


ARM, STEEL = turned((0.1, 0), (0.1, 1.6), sides=6), Envelope(color="silver", touch="cold")
RED = Envelope(color="firebrick", touch="smooth")
LAMP = ObjectType(
    "lamp",
    (
        Element("base", off=turned((0.75, 0), (0.7, 0.15), (0.15, 0.3)), envelope=RED),
        Element(
            "lower",
            "",
            ARM,
            "base",
            (0, 0.3, 0),
            link_rotation=(-20, 0, 0),
            rotation_freedom=(-10, -60, 0, 40, 60, 0),
            envelope=STEEL,
        ),
        Element(
            "upper",
            "",
            ARM,
            "lower",
            (0, 1.6, 0),
            link_rotation=(55, 0, 0),
            rotation_freedom=(-40, 0, 0, 30, 0, 0),
            envelope=STEEL,
        ),
        Element(
            "shade", "", turned((0.2, 0), (0.65, 0.7)), "upper", (0, 1.6, 0), link_rotation=(95, 0, 0), envelope=RED
        ),
    ),
    global_selector=True,
    collision_radius=1,
)
KETTLE = ObjectType(
    "kettle",
    (
        Element(
            "pot",
            off=turned((0.8, 0), (0.9, 0.4), (0.6, 1.1), (0.1, 1.25), sides=12),
            envelope=Envelope(
                color="silver", temperature=95, temperature_max=100, smell_max=30, taste="tea", taste_max=5
            ),
        ),
        Element(
            "spout",
            "",
            turned((0.2, 0), (0.08, 0.9), sides=6),
            "pot",
            (0.7, 0.4, 0),
            link_rotation=(0, 0, -45),
            envelope=Envelope(color="silver", temperature=99, noises=(Noise("boiling", "whistle", 300, "whistle"),)),
        ),
        Element(
            "handle",
            "",
            turned((0.1, 0), (0.1, 1), sides=6),
            "pot",
            (-0.6, 0.9, 0),
            link_rotation=(0, 0, 70),
            envelope=Envelope(color="202020", temperature=31, touch="ribbed"),
        ),
    ),
    global_selector=True,
)
BLUE, WING = Envelope(color="royalblue", touch="downy"), turned((0.02, -0.9), (0.3, -0.3), (0.1, 0.1), sides=6)
SENSES = Envelope(
    color="royalblue",
    smell_max=10,
    smell_threshold=20,
    temperature=41,
    touch="downy",
    touch_threshold=1,
    noise_threshold=2,
    noises=(Noise("startled", "chirp", 500, "reed"),),
)
BIRD = ObjectType(
    "bird",
    (
        Element("body", off=turned((0.3, 0), (0.48, 0.35), (0.42, 0.7), (0.2, 1)), envelope=BLUE),
        Element(
            "head",
            "",
            turned((0.12, -0.15), (0.3, 0.1), (0.26, 0.3), (0.05, 0.42)),
            "body",
            (0, 1, 0.08),
            rotation_freedom=(0, -70, 0, 0, 70, 0),
            envelope=SENSES,
        ),
        Element(
            "beak",
            "",
            turned((0.1, 0), (0.01, 0.35), sides=4),
            "head",
            (0, 0.15, 0.25),
            link_rotation=(90, 0, 0),
            envelope=Envelope(color="orange", touch="hard"),
        ),
        Element(
            "tail",
            "",
            WING,
            "body",
            (0, 0.3, -0.3),
            link_rotation=(100, 0, 0),
            scaling=(1, 1, 0.3),
            envelope=Envelope(color="navy"),
        ),
        *(
            Element(
                name,
                "",
                WING,
                "body",
                (side * 0.42, 0.8, 0),
                link_rotation=(35, 0, side * 12),
                scaling=(0.3, 0.9, 1),
                envelope=Envelope(color="navy"),
            )
            for name, side in (("left_wing", -1), ("right_wing", 1))
        ),
    ),
    gender="f",
    global_selector=True,
    collision_radius=1.5,
)

if __name__ == "__main__":
    for kind in (LAMP, KETTLE, BIRD):
        kind.write(Path(__file__).with_name(f"{kind.name}.type"), overwrite=True)

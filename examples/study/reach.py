"""Reach and grasp: rest your hand on the grey dot, and take the block when it appears.

manikin run reach.py --rig rig.toml --wearer P01 --record P01.mcap
"""

import math

import manikin

WIDTHS_M = [0.03, 0.05, 0.07]
HOME, SHELF = (0.18, 1.25, -0.4), (0.02, 1.23, -0.58)
HOME_RADIUS_M, PATIENCE_S = 0.03, 8

world = manikin.World()
world.add("shelf", "cylinder", size=(0.09, 0.02, 0.09), position=SHELF, color=(120, 96, 70))
world.add("home", "sphere", size=0.02, position=HOME, color=(150, 150, 150), solid=False)
sign = world.add("sign", text="", size=0.08, position=(0, 1.8, -1.2), color=(20, 20, 40))


def is_home() -> bool:
    return math.dist(world.human.hand_position, HOME) < HOME_RADIUS_M


async def trial(number: int, width_m: float) -> None:
    sign.change(text="Rest your hand on the dot")
    await world.until(is_home)
    await world.wait(world.random.uniform(0.4, 0.7))

    sign.change(text="Take the block")
    place = (SHELF[0], SHELF[1] + 0.025, SHELF[2])
    block = world.add(
        f"block{number}", "box", size=(width_m, 0.03, 0.03), position=place, color=(230, 60, 50), mass_kg=0.1
    )
    world.mark("go", trial=number, width_m=width_m)
    grabbed = await block.next("OM_GRAB", timeout_s=PATIENCE_S)
    world.mark("grasp" if grabbed else "miss", trial=number)

    if grabbed:
        sign.change(text="Let go")
        await block.next("OM_RELEASE", timeout_s=PATIENCE_S)
    block.delete_from_scene()


@world.task
async def study() -> None:
    for number, width_m in enumerate(world.random.sample(WIDTHS_M, len(WIDTHS_M)), 1):
        await trial(number, width_m)
    sign.change(text="Thank you")
    await world.wait(0.5)
    world.end()

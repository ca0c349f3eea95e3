import manikin

world = manikin.World()
world.add("table", "box", size=(1, 1, 0.5), position=(0, 0.5, -0.8), color=(186, 138, 92))
ball = world.add("ball", "sphere", size=0.1, position=(-0.2, 1.1, -0.7), color=(230, 60, 50), mass_kg=0.2)
button = world.add("button", "cylinder", size=(0.12, 0.04, 0.12), position=(0.2, 1.02, -0.7), color=(50, 110, 230))


@button.on("OM_CLICK")
def toss(message: manikin.Message) -> None:
    ball.velocity = (0, 3, 0)

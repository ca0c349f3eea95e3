"""The Mattel Power Glove, through a Menelli box or a PGSI in its Menelli mode."""

from manikin_drivers.driver import Driver, FilterSpec, SerialPort
from manikin_drivers.powerglove.emulator import MenelliBox
from manikin_drivers.powerglove.protocol import FRAME_BYTES, GloveOptions, MenelliProtocol
from manikin_drivers.powerglove.sign_file import sign_to_wire

DRIVER = Driver(
    protocol=MenelliProtocol,
    options=GloveOptions,
    link=SerialPort(baud=9600),
    role="right_hand",
    rate_hz=23.0,
    frame_bytes=FRAME_BYTES,
    emulator=MenelliBox,
    default_filter=FilterSpec("despike", {"slack_m": (0.003, 0.003, 0.007), "reset_button": "center"}),
    roll_only=True,
    bindings={
        "up": "forward",
        "down": "back",
        "left": "turn_left",
        "right": "turn_right",
        "a": "teleport",
        "start": "recentre",
        "center": "anchor",
    },
    prompt="flex, then press Center",
    capture_readers={".sign": sign_to_wire},
)

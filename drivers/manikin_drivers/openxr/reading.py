"""One frame of OpenXR input as bytes, which a trace holds in place of a wire's. Traces fix this layout for good.

A reading is a HEAD, then for the left hand and the right a HAND, followed by JOINTS if its flags say so. Numbers are
little-endian. A pose is OpenXR's own: seven float32, the quaternion `x y z w` and then the position.
"""

import struct

HEAD_SENSOR = 1
HAND_SENSORS = {"left": 2, "right": 3}
JOINT_COUNT = 26
POSE_BYTES = 28

HEAD = struct.Struct(f"<B{POSE_BYTES}s")
"""Flags, and the pose between the eyes."""
HAS_ORIENTATION, HAS_POSITION = 1, 2

HAND = struct.Struct(f"<B{POSE_BYTES}s{POSE_BYTES}s4fB")
"""Flags, the grip and aim poses, trigger, squeeze, the stick's x and y, and a bit for each of BUTTONS."""
HAS_GRIP, HAS_AIM, HAS_JOINTS = 1, 2, 4
BUTTONS = ("primary", "secondary", "menu", "stick")

JOINTS_BYTES = JOINT_COUNT * POSE_BYTES
SMALLEST_READING_BYTES = HEAD.size + 2 * HAND.size

PULSE = struct.Struct("<Bff")
"""What is sent back: a hand's sensor, the strength from 0 to 1, and the length in seconds."""

"""The runtime's views, and the images that go to it. One image holds both eyes, so that one pass draws both."""

import ctypes
import math
import struct

from manikin_drivers.errors import InputError
from manikin_drivers.geometry import Pose
from manikin_drivers.openxr.library import INSTEAD, memory_of, raw_calls, xr
from manikin_drivers.openxr.runtime import STEREO, Runtime

# GL's numbers, best first, and whether each takes sRGB values. The runtime reads the others as linear light.
_FORMATS = {0x8C43: True, 0x8C41: True, 0x881A: False, 0x805B: False, 0x8058: False}
_POSE_AND_FOV = slice(16, 60)  # alike in a View and in a CompositionLayerProjectionView
_ORIENTATION_VALID = 1
_VIEW = struct.Struct("<11f")

Eye = tuple[Pose, float, float, float, float]
"""Its pose, and the tangents to the left, right, bottom and top of its view."""


class Swapchain:
    def __init__(self, runtime: Runtime) -> None:
        instance, session = runtime.instance, runtime.session
        self._runtime = runtime
        self.eye_size = width, height = _eye_size(runtime)
        offered = list(xr.enumerate_swapchain_formats(session))
        if (gl_format := next((known for known in _FORMATS if known in offered), None)) is None:
            raise InputError(f"the OpenXR runtime '{runtime.name}' offers no usable colour format. {INSTEAD}")
        self.takes_srgb = _FORMATS[gl_format]
        layout = dict.fromkeys(("sample_count", "face_count", "array_size", "mip_count"), 1)
        usage = xr.SwapchainUsageFlags.COLOR_ATTACHMENT_BIT | xr.SwapchainUsageFlags.SAMPLED_BIT
        self.handle = xr.create_swapchain(
            session,
            xr.SwapchainCreateInfo(usage_flags=usage, format=gl_format, width=2 * width, height=height, **layout),
        )
        self.textures: list[int] = [
            image.image for image in xr.enumerate_swapchain_images(self.handle, xr.SwapchainImageOpenGLKHR)
        ]

        # Arrays are filled from constructed items, because an empty one leaves each type unset.
        views = (xr.View * 2)(xr.View(), xr.View())
        halves = [
            xr.SwapchainSubImage(self.handle, xr.Rect2Di(xr.Offset2Di(left, 0), xr.Extent2Di(width, height)))
            for left in (0, width)
        ]
        shown = (xr.CompositionLayerProjectionView * 2)(
            *(xr.CompositionLayerProjectionView(sub_image=half) for half in halves)
        )
        self._layer = xr.CompositionLayerProjection(space=runtime.space, views=shown)
        self._copies = [
            (memory_of(views[eye])[_POSE_AND_FOV], memory_of(shown[eye])[_POSE_AND_FOV]) for eye in range(2)
        ]
        self.blend_mode = xr.enumerate_environment_blend_modes(instance, runtime.system, STEREO)[0]
        self._ending = xr.FrameEndInfo(environment_blend_mode=self.blend_mode, layers=[ctypes.byref(self._layer)])
        self._asked, self._view_state = xr.ViewLocateInfo(STEREO, space=runtime.space), xr.ViewState()
        self._index = ctypes.c_uint32()
        located = (self._asked, self._view_state, ctypes.c_int64(len(views)), ctypes.c_uint32(), views)
        self._locate = raw_calls(instance, ("xrLocateViews", session, *located))
        patience = xr.SwapchainImageWaitInfo(xr.INFINITE_DURATION)
        self._acquire = raw_calls(
            instance,
            ("xrAcquireSwapchainImage", self.handle, None, self._index),
            ("xrWaitSwapchainImage", self.handle, patience),
        )
        end = ("xrEndFrame", session, self._ending)
        self._end, self._release_and_end = (
            raw_calls(instance, end),
            raw_calls(instance, ("xrReleaseSwapchainImage", self.handle, None), end),
        )

    def eyes(self) -> list[Eye]:
        """The runtime's newest prediction for this frame. Empty while it cannot tell where the head points."""
        self._asked.display_time = self._runtime.display_time.value
        self._locate()
        if not self._view_state._view_state_flags & _ORIENTATION_VALID:
            return []
        eyes = []
        for located, shown in self._copies:
            shown[:] = located
            i, j, k, w, x, y, z, left, right, up, down = _VIEW.unpack(located)
            eyes.append((Pose((x, y, z), (i, j, k, w)), math.tan(left), math.tan(right), math.tan(down), math.tan(up)))
        return eyes

    def acquire(self) -> int:
        """Returns the index of the texture to draw into."""
        self._acquire()
        return self._index.value

    def end_frame(self, *, drawn: bool) -> None:
        """`drawn` hands over the texture that was acquired."""
        self._ending.display_time, self._ending.layer_count = self._runtime.display_time.value, int(drawn)
        (self._release_and_end if drawn else self._end)()


def _eye_size(runtime: Runtime) -> tuple[int, int]:
    views = xr.enumerate_view_configuration_views(runtime.instance, runtime.system, STEREO)
    widest = xr.get_system_properties(runtime.instance, runtime.system).graphics_properties.max_swapchain_image_width
    width = max(view.recommended_image_rect_width for view in views)
    return min(width, widest // 2), max(view.recommended_image_rect_height for view in views)

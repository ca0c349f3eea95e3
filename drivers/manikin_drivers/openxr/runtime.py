"""One connection to an OpenXR runtime: its instance, its session and that session's states."""

import contextlib
import ctypes
from typing import Any, NamedTuple

from manikin_drivers.errors import InputError
from manikin_drivers.openxr.library import INSTEAD, LostError, address_of, quietly, raw_calls, xr

STEREO = xr.ViewConfigurationType.PRIMARY_STEREO

_OPENGL, _HAND_TRACKING = "XR_KHR_opengl_enable", "XR_EXT_hand_tracking"
_SUCCESS = 0
_STATE_CHANGED = xr.StructureType.EVENT_DATA_SESSION_STATE_CHANGED
_SWITCH = "Make another runtime the active one, such as SteamVR or Monado, in its settings or with XR_RUNTIME_JSON."


class GraphicsBinding(NamedTuple):
    """Tells the runtime about the current GL context."""

    name: str
    extension: str
    """What the runtime must offer for it, beyond OpenGL itself."""
    structure: ctypes.Structure
    gl_version: tuple[int, int]


def offered_extensions() -> set[str]:
    try:
        with quietly():
            return {found.extension_name.decode() for found in xr.enumerate_instance_extension_properties()}
    except xr.XrException:
        raise InputError(
            f"no OpenXR runtime is installed and active. Start one, such as SteamVR or Monado. {INSTEAD}"
        ) from None


def describe_runtime() -> dict[str, Any]:
    """Starts no session. Raises InputError for whatever would stop one before it draws."""
    offered = offered_extensions()
    instance = _create_instance([])
    try:
        name = xr.get_instance_properties(instance).runtime_name.decode()
        _require_opengl(offered, name)
        headset = xr.get_system_properties(instance, _find_headset(instance, name)).system_name
    finally:
        with quietly():
            xr.destroy_instance(instance)
    return {"runtime": name, "headset": headset.decode(errors="replace")}


class Runtime:
    """Raises InputError if it cannot connect, and LostError if the connection fails later."""

    def __init__(self, binding: GraphicsBinding, eye_height_m: float) -> None:
        offered = offered_extensions()
        self._wanted = {_OPENGL, binding.extension or _OPENGL}
        self.instance = _create_instance(sorted(offered & {*self._wanted, _HAND_TRACKING}))
        self.state = xr.SessionState.UNKNOWN
        self.running = False
        self.frame = xr.FrameState()
        self.display_time = ctypes.c_int64()
        """When the frame in hand will be seen. Raw calls are bound to this."""
        self.session: Any = None
        try:
            self.name = xr.get_instance_properties(self.instance).runtime_name.decode()
            self._check_graphics(offered, binding)
            self.system = _find_headset(self.instance, self.name)
            self.headset, self.tracks_hands = self._describe_headset(_HAND_TRACKING in offered)
            self._create_session(binding)
            self.space_name, self.space = self._floor_space(eye_height_m)
        except BaseException:
            self.close()
            raise
        self._event = xr.EventDataBuffer()
        self._poll_event = raw_calls(self.instance, ("xrPollEvent", self.instance, self._event))
        self._begin_frame = raw_calls(
            self.instance, ("xrWaitFrame", self.session, None, self.frame), ("xrBeginFrame", self.session, None)
        )

    def poll(self) -> None:
        """Follows the runtime's changes of state."""
        while self._poll_event() == _SUCCESS:
            kind, self._event.type = self._event._type, xr.StructureType.EVENT_DATA_BUFFER
            if kind == xr.StructureType.EVENT_DATA_INSTANCE_LOSS_PENDING:
                raise LostError("it is shutting down")
            if kind == _STATE_CHANGED:
                self._enter(xr.SessionState(xr.EventDataSessionStateChanged.from_buffer(self._event).state))

    def begin_frame(self) -> None:
        """Waits for the headset's next frame."""
        self._begin_frame()
        self.display_time.value = self.frame.predicted_display_time

    def close(self) -> None:
        """Destroying the instance destroys all that was made from it."""
        with quietly():
            if self.session is not None:
                with contextlib.suppress(xr.XrException):
                    xr.destroy_session(self.session)
            with contextlib.suppress(xr.XrException):
                xr.destroy_instance(self.instance)

    def _enter(self, state: Any) -> None:
        self.state = state
        if state == xr.SessionState.READY:
            xr.begin_session(self.session, xr.SessionBeginInfo(STEREO))
            self.running = True
        elif state == xr.SessionState.STOPPING:
            self.running = False
            xr.end_session(self.session)
        elif state == xr.SessionState.LOSS_PENDING:
            raise LostError("the headset was disconnected")

    def _check_graphics(self, offered: set[str], binding: GraphicsBinding) -> None:
        _require_opengl(offered, self.name)
        if not self._wanted <= offered:
            raise InputError(
                f"the OpenXR runtime '{self.name}' cannot use an {binding.name} context, which is all that there is "
                f"without X11. Run it on an X11 or XWayland screen, with WAYLAND_DISPLAY unset. {INSTEAD}"
            )

    def _describe_headset(self, may_track_hands: bool) -> tuple[str, bool]:
        hands = xr.SystemHandTrackingPropertiesEXT()
        properties = xr.SystemProperties(next=ctypes.c_void_p(address_of(hands)) if may_track_hands else None)
        system = ctypes.c_int64(self.system.value)
        raw_calls(self.instance, ("xrGetSystemProperties", self.instance, system, properties))()
        return properties.system_name.decode(errors="replace"), bool(hands.supports_hand_tracking)

    def _create_session(self, binding: GraphicsBinding) -> None:
        least = xr.get_opengl_graphics_requirements_khr(self.instance, self.system).min_api_version_supported
        if (least.major, least.minor) > binding.gl_version:
            raise InputError(
                f"the OpenXR runtime '{self.name}' needs OpenGL {least.major}.{least.minor}. "
                f"Update the graphics driver. {INSTEAD}"
            )
        info = xr.SessionCreateInfo(system_id=self.system, next=ctypes.c_void_p(address_of(binding.structure)))
        self.session = xr.create_session(self.instance, info)

    def _floor_space(self, eye_height_m: float) -> tuple[str, Any]:
        """Without a stage, the floor is taken to lie `eye_height_m` under where the head started."""
        kinds = xr.ReferenceSpaceType
        if kinds.STAGE in list(xr.enumerate_reference_spaces(self.session)):
            return "stage", xr.create_reference_space(self.session, xr.ReferenceSpaceCreateInfo(kinds.STAGE))
        floor = xr.Posef(position=xr.Vector3f(0, -eye_height_m, 0))
        return "local", xr.create_reference_space(self.session, xr.ReferenceSpaceCreateInfo(kinds.LOCAL, floor))


def _require_opengl(offered: set[str], name: str) -> None:
    if _OPENGL not in offered:
        raise InputError(f"the OpenXR runtime '{name}' does not support OpenGL. {_SWITCH} {INSTEAD}")


def _find_headset(instance: Any, name: str) -> Any:
    try:
        return xr.get_system(instance, xr.SystemGetInfo(xr.FormFactor.HEAD_MOUNTED_DISPLAY))
    except (xr.FormFactorUnavailableError, xr.FormFactorUnsupportedError):
        raise InputError(f"the OpenXR runtime '{name}' finds no headset. Plug it in and wake it. {INSTEAD}") from None


def _create_instance(extensions: list[str]) -> Any:
    application = xr.ApplicationInfo(application_name="Manikin", engine_name="Manikin")
    try:
        with quietly():
            return xr.create_instance(
                xr.InstanceCreateInfo(application_info=application, enabled_extension_names=extensions)
            )
    except xr.XrException as error:
        raise InputError(
            f"the OpenXR runtime does not answer ({type(error).__name__}). Plug the headset in and start it. {INSTEAD}"
        ) from None

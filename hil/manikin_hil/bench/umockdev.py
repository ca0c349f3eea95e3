"""umockdev through ctypes: a made-up /sys and /dev that a child process sees in place of the real ones."""

import ctypes
import functools
import os
import shutil
import sys
from collections.abc import Callable
from ctypes import POINTER, c_char_p, c_int, c_long, c_size_t, c_ulong, c_void_p
from pathlib import Path
from typing import Any

IoctlAnswer = Callable[[int, bytes], tuple[int, bytes]]
"""From a request's number and its buffer, to its result and the buffer's new start. A negative result is an errno."""


class _IoctlData(ctypes.Structure):
    _fields_ = (("class", c_void_p), ("ref_count", c_int), ("qdata", c_void_p), ("data", c_void_p), ("size", c_int))


_Handler = ctypes.CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)
_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "umockdev_testbed_new": (c_void_p,),
    "umockdev_testbed_get_root_dir": (c_char_p, c_void_p),
    "umockdev_testbed_add_from_string": (c_int, c_void_p, c_char_p, c_void_p),
    "umockdev_testbed_remove_device": (None, c_void_p, c_char_p),
    "umockdev_testbed_attach_ioctl": (c_int, c_void_p, c_char_p, c_void_p, c_void_p),
    "umockdev_testbed_detach_ioctl": (c_int, c_void_p, c_char_p, c_void_p),
    "umockdev_ioctl_base_new": (c_void_p,),
    "umockdev_ioctl_client_get_request": (c_ulong, c_void_p),
    "umockdev_ioctl_client_get_arg": (c_void_p, c_void_p),
    "umockdev_ioctl_client_complete": (None, c_void_p, c_long, c_int),
    "umockdev_ioctl_data_resolve": (POINTER(_IoctlData), c_void_p, c_size_t, c_size_t, c_void_p),
    "g_signal_connect_data": (c_ulong, c_void_p, c_char_p, _Handler, c_void_p, c_void_p, c_int),
    "g_object_unref": (None, c_void_p),
}


def is_installed() -> bool:
    return sys.platform == "linux" and shutil.which("umockdev-wrapper") is not None


@functools.cache
def _library() -> Any:
    library = ctypes.CDLL("libumockdev.so.0")
    for name, (result, *arguments) in _SIGNATURES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    return library


class Testbed:
    def __init__(self) -> None:
        self._library = library = _library()
        self._testbed = library.umockdev_testbed_new()
        os.unsetenv("UMOCKDEV_DIR")  # the library sets it, but it is only for the children that are given it
        self.root = Path(os.fsdecode(library.umockdev_testbed_get_root_dir(self._testbed)))
        self.environment = {"LD_PRELOAD": "libumockdev-preload.so.0", "UMOCKDEV_DIR": str(self.root)}
        self._handlers: list[tuple[int, Any]] = []

    def add(self, description: str) -> None:
        """In the form that `umockdev-record` writes."""
        if not self._library.umockdev_testbed_add_from_string(self._testbed, description.encode(), None):
            raise RuntimeError(f"umockdev refused this device:\n{description}")

    def remove(self, sys_path: str) -> None:
        self._library.umockdev_testbed_remove_device(self._testbed, sys_path.encode())

    def answer_ioctls(self, node: str, answer: IoctlAnswer) -> None:
        """`answer` is called on umockdev's own thread."""
        library = self._library

        def handle(_handler: int, client: int, _data: int) -> int:
            request = library.umockdev_ioctl_client_get_request(client)
            size = request >> 16 & 0x3FFF
            buffer = library.umockdev_ioctl_data_resolve(library.umockdev_ioctl_client_get_arg(client), 0, size, None)
            if not buffer:
                return 0
            result, data = answer(request & 0xFF, ctypes.string_at(buffer.contents.data, size))
            ctypes.memmove(buffer.contents.data, data, min(size, len(data)))
            library.umockdev_ioctl_client_complete(client, max(result, -1), max(0, -result))
            library.g_object_unref(buffer)
            return 1

        handler, callback = library.umockdev_ioctl_base_new(), _Handler(handle)
        self._handlers.append((handler, callback))
        library.g_signal_connect_data(handler, b"handle-ioctl", callback, None, None, 0)
        library.umockdev_testbed_attach_ioctl(self._testbed, node.encode(), handler, None)

    def stop_answering(self, node: str) -> None:
        self._library.umockdev_testbed_detach_ioctl(self._testbed, node.encode(), None)

    def close(self) -> None:
        self._library.g_object_unref(self._testbed)
        for handler, _ in self._handlers:
            self._library.g_object_unref(handler)

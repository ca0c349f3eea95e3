"""Serial ports, through pyserial."""

import contextlib
import errno
import sys
from pathlib import Path

import serial

from manikin_drivers.driver import SerialPort
from manikin_drivers.links.link import READ_WAIT_S, LinkError

if sys.platform == "win32":
    _PORT_ERRORS: tuple[type[Exception], ...] = (OSError, ValueError)
else:
    import termios

    _PORT_ERRORS = (OSError, ValueError, termios.error)

_LARGEST_READ = 4096


class _KeepingSerial(serial.Serial):
    def _reset_input_buffer(self) -> None:
        """pyserial discards waiting input as it opens a port. A trace should hold every byte."""


class SerialLink:
    def __init__(self, settings: SerialPort) -> None:
        self._name = settings.port
        try:
            if "://" in settings.port:
                self._port = serial.serial_for_url(settings.port, do_not_open=True)
            else:
                self._port = _KeepingSerial(exclusive=True)
                self._port.port = settings.port
            self._port.baudrate, self._port.dtr, self._port.rts = settings.baud, settings.dtr, settings.rts
            self._port.timeout, self._port.write_timeout = READ_WAIT_S, 0.1
            self._port.open()
        except _PORT_ERRORS as error:
            raise LinkError(_why_not_open(settings.port, error)) from None
        self._node = self._node_now()
        # FTDI adapters hold small packets back for 16 ms unless asked not to. Other ports refuse the request.
        with contextlib.suppress(*_PORT_ERRORS, AttributeError, NotImplementedError):
            self._port.set_low_latency_mode(True)

    def read(self) -> bytes:
        data = b""
        try:
            data = self._port.read(1)
            while data and len(data) < _LARGEST_READ and (waiting := self._port.in_waiting):
                data += self._port.read(waiting)
        except _PORT_ERRORS:
            if not data:  # otherwise the next read reports the loss
                raise self._lost() from None
        # A name can pass to another device while the old one stays open and silent.
        if not data and self._node_now() != self._node:
            raise self._lost()
        return data

    def write(self, data: bytes) -> bool:
        try:
            self._port.write(data)
        except serial.SerialTimeoutException:
            return False
        except _PORT_ERRORS:
            raise self._lost() from None
        return True

    def close(self) -> None:
        with contextlib.suppress(*_PORT_ERRORS):
            self._port.close()

    def _node_now(self) -> int | None:
        if sys.platform == "win32":  # there, asking about a port opens it
            return None
        try:
            return Path(self._name).stat().st_rdev
        except OSError:
            return None

    def _lost(self) -> LinkError:
        return LinkError(f"{self._name} was unplugged. Plug it in again")


def _why_not_open(port: str, error: Exception) -> str:
    code = getattr(error, "errno", None)
    # On Windows pyserial gives no errno, only the cause's name. There, "denied" means that it is in use.
    if code in (errno.ENOENT, errno.ENXIO, errno.ENODEV) or "FileNotFoundError" in str(error):
        return f"{port} is absent. Plug the device in, or correct its port in the rig"
    if code in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
        return f"{port} is busy. Close the other program that has it open"
    if code in (errno.EACCES, errno.EPERM):
        return f"no permission for {port}. Run 'sudo usermod -aG dialout $USER' and log in again"
    return f"{port} would not open as a serial port ({error}). Check its port and baud in the rig"

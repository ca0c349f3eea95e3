"""Ending in good order when the process is told to."""

import contextlib
import signal
import sys
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def stopping_on_signals(stop: Callable[[], None]) -> Iterator[None]:
    """Ctrl-C and SIGTERM end the work between two ticks. A second signal acts as it normally would."""
    before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def restore() -> None:
        for number, handler in before.items():
            signal.signal(number, handler)

    def handle(*_: object) -> None:
        restore()
        stop()

    for number in before:
        signal.signal(number, handle)
    try:
        yield
    finally:
        restore()


@contextlib.contextmanager
def unwinding_on_sigterm() -> Iterator[None]:
    """Unless the program has its own handler, SIGTERM acts as `sys.exit`, so that what is open gets closed."""

    def replace(old: object, new: signal.Handlers | Callable[..., None]) -> None:
        with contextlib.suppress(ValueError):  # only the main thread may
            if signal.getsignal(signal.SIGTERM) is old:
                signal.signal(signal.SIGTERM, new)

    def handle(number: int, _: object) -> None:
        replace(handle, signal.SIG_DFL)
        sys.exit(128 + number)

    replace(signal.SIG_DFL, handle)
    try:
        yield
    finally:
        replace(handle, signal.SIG_DFL)

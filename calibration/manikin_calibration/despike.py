"""A filter for coarse sensors that glitch."""

from msgspec.structs import replace

from manikin_calibration.filter import Filter
from manikin_drivers.geometry import ZERO, Vec3, clamp
from manikin_drivers.sample import Sample


class Despike(Filter, kw_only=True):
    """For coarse sensors that glitch, at the cost of one sample of lag.

    Position and curls take the median of three. Orientation and gesture, which move in steps, change
    once a value has come twice running. Buttons pass at once.
    """

    slack_m: Vec3 = ZERO
    """How far the position may wander on each axis before the output follows."""
    reset_button: str = ""
    """A button that re-zeroes the device, so that its earlier positions mean nothing."""
    recent: tuple[Sample, Sample] | None = None
    output: Sample | None = None

    def apply(self, sample: Sample) -> Sample:
        if self.recent is None or self.output is None:
            self.recent, self.output = (sample, sample), sample
        older, previous = self.recent
        output = self.output
        if self.reset_button in (sample.buttons or ()):
            older, previous, output = (replace(s, position=sample.position) for s in (older, previous, output))
        position, curls = sample.position, sample.curls
        if position and previous.position and older.position and output.position:
            medians = _medians(older.position, previous.position, position)
            x, y, z = (
                clamp(held, median - slack, median + slack)
                for held, median, slack in zip(output.position, medians, self.slack_m, strict=True)
            )
            position = (x, y, z)
        if curls and previous.curls and older.curls:
            curls = _medians(older.curls, previous.curls, curls)
        self.recent = (previous, sample)
        self.output = replace(
            sample,
            position=position,
            curls=curls,
            orientation=(sample if sample.orientation == previous.orientation else output).orientation,
            gesture=(sample if sample.gesture == previous.gesture else output).gesture,
        )
        return self.output


def _medians(*rows: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(sorted(column)[1] for column in zip(*rows, strict=False))

import numpy as np
import pytest
from scipy.ndimage import median_filter

from manikin_calibration.filters import build_filter
from manikin_drivers.driver import find_driver
from tests.support import decode, glove_frame, shared_data, sign_rows

METRES_PER_COUNT = (0.003, 0.003, 0.014)


def filtered(frames):
    """Returns the samples before and after."""
    despike = build_filter(find_driver("powerglove").default_filter)
    samples = decode("powerglove", *frames)[0]
    return samples, [despike.apply(sample) for sample in samples]


def counts(samples):
    return np.array([sample.position for sample in samples]) / METRES_PER_COUNT


def test_one_frame_glitches_vanish_but_a_one_frame_key_does_not():
    steady = glove_frame(x=10)
    _, after = filtered([steady, steady, glove_frame(x=-98, rot=7, fingers=0xFF, key=11), steady, steady])
    assert len({(sample.position, sample.orientation, sample.curls, sample.gesture) for sample in after}) == 1
    assert [sample.buttons for sample in after] == [(), (), ("b",), (), ()]


def test_center_takes_effect_at_once():
    _, after = filtered([glove_frame(x=100)] * 3 + [glove_frame(key=0), glove_frame()])
    assert counts(after)[:, 0] == pytest.approx([100, 100, 100, 0, 0])


def test_on_real_recordings_few_spikes_are_left_at_one_frame_of_lag():
    def spikes(track):
        return (np.abs(track - median_filter(track, (3, 1), mode="nearest")).max(1) >= 9.999).sum()

    frames = spikes_before = spikes_after = 0
    errors = np.zeros(3)
    for path in shared_data("gloves/powerglove").glob("*/*.sign"):
        before, after = map(counts, filtered([glove_frame(*row) for row in sign_rows(path)]))
        frames, spikes_before, spikes_after = (
            frames + len(before),
            spikes_before + spikes(before),
            spikes_after + spikes(after),
        )
        smooth = median_filter(before, (5, 1), mode="nearest")
        errors += [np.abs(after[lag:] - smooth[: len(smooth) - lag])[:, :2].mean(1).sum() for lag in range(3)]
    print(f"spikes: {spikes_before / frames:.2%} before, {spikes_after / frames:.2%} after; errors {errors / frames}")
    assert spikes_before / frames > 0.015
    assert spikes_after / frames < 0.0015
    assert errors.argmin() == 1
    assert errors[1] / frames < 1.5

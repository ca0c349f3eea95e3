"""The filters that a driver can name."""

from manikin_calibration.despike import Despike
from manikin_calibration.filter import Filter
from manikin_calibration.fusion import Fusion
from manikin_drivers.driver import FilterSpec
from manikin_drivers.errors import InputError, suggestion
from manikin_drivers.settings import read_settings

_FILTERS: dict[str, type[Filter]] = {"despike": Despike, "vqf": Fusion}


def build_filter(spec: FilterSpec | None) -> Filter:
    if spec is None:
        return Filter()
    if spec.name not in _FILTERS:
        raise InputError(f"unknown filter '{spec.name}'. {suggestion(spec.name, _FILTERS)}")
    return read_settings(_FILTERS[spec.name], spec.settings, f"filter '{spec.name}'")

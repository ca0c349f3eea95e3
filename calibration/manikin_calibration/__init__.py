"""Filters, fusion, prediction, calibration solvers and saved profiles."""

from manikin_calibration.prediction import PosePredictor

__all__ = ["PosePredictor"]

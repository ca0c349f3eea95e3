"""One module for each kind of calibration. Each takes arrays, and gives a `Fit` or refuses."""

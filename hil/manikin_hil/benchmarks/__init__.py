"""Speed and memory, as ratios within one run. Each module has a `measure`, and docs/figures.md gives its method."""

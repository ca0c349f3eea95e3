"""Hardware-in-the-loop tools and benchmarks."""

__all__: list[str] = []

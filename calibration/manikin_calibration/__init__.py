"""Filters that turn a driver's raw samples into ones fit to move a body."""

__all__: list[str] = []

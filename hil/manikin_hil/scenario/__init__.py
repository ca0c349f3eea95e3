"""Scenario files: reading, running and judging them."""

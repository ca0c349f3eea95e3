"""Smell, taste, temperature, touch and noise: what objects and `VH` give off, and what they notice."""

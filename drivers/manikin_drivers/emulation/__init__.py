"""Imitation devices, and the ports that they sit behind."""

"""Kinematic joints with retro-propagation, after OpenMASK's JointExtension (Benoît Chanclou, 2007)."""

"""Living things: Framsticks populations and Mechasphere critters."""

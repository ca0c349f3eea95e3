"""One MuJoCo world. Nothing outside this package imports MuJoCo."""

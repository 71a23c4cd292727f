"""The ways in which a scanner can draw its image."""

ORIENTATIONS = ("unset", "normal", "mirrored", "upside_down", "rotated")
MIRRORED = ("mirrored", "rotated")  # the probe's marker is on the right
UPSIDE_DOWN = ("upside_down", "rotated")  # the probe is at the bottom

"""Frames from files. `recordings.read_frames` is the one entry; the rest each read a format."""

"""Frames: decoding, file readers, the scan sector and frame health."""

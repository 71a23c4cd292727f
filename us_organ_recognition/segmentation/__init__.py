"""Regions from a few rectangles, followed from frame to frame."""

"""Which organs a frame shows, and where."""

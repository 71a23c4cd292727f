"""One frame through the analyses, and what they remember between frames."""

"""Bodies and the B-mode frames that a probe would show on them."""

"""Constants that `us-organ --help` shows, kept apart from the libraries that are slow to import."""

METRICS = ("euclidean", "cityblock", "canberra", "cosine")
DEFAULT_PROVIDER = "CPUExecutionProvider"
MIN_CONFIDENCE = 0.6

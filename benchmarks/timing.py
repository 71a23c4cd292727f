"""How the benchmarks time things."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np


def milliseconds(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """The median over three passes."""
    times = []
    for item in [*inputs] * 3:
        start = time.perf_counter()
        work(item)
        times.append(time.perf_counter() - start)
    return float(np.median(times)) * 1000


def resident_megabytes(pid: int, field: str = "VmRSS") -> float:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) / 1024

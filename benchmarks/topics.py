"""720x960 frames at 30 Hz from this process to perception_node: share answered, latency, load.

./run python benchmarks/topics.py
"""

from __future__ import annotations

import os
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy

from us_organ_recognition.msg import OrganLabel
from us_organ_recognition.ros.processes import private_environment

sys.path.append(str(Path(__file__).parents[1] / "test"))
from cell import BEST_EFFORT, RELIABLE, Cell, image_of
from scenes import breathing, image_fields, on_screen

FRAMES, RATE = 600, 30
CASES = (("mono8", "best_effort"), ("mono8", "reliable"), ("bgr8", "reliable"))


def measure(cell: Cell, encoding: str, reliability: str) -> str:
    messages = [image_of(image_fields(on_screen(pixels), encoding)) for pixels in breathing()]
    node = cell.start(gallery="none")
    driver = cell.driver(RELIABLE if reliability == "reliable" else BEST_EFFORT)
    sent, latencies = {}, []

    def answered(message: OrganLabel) -> None:
        if message.header.frame_id in sent:
            latencies.append(1000 * (time.monotonic() - sent.pop(message.header.frame_id)))

    def cpu_seconds() -> float:
        fields = Path(f"/proc/{node.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    cell.node.create_subscription(OrganLabel, "organ", answered, 100)
    cell.ask(driver, messages[0])
    start, cpu_before = time.monotonic(), cpu_seconds()
    for number in range(FRAMES):
        message = messages[number % len(messages)]
        message.header.frame_id = str(number)
        sent[str(number)] = time.monotonic()
        driver.publish(message)
        cell.spin(start + (number + 1) / RATE - time.monotonic())
    cores = (cpu_seconds() - cpu_before) * RATE / FRAMES
    cell.spin(0.5)
    median, slowest = np.percentile(latencies, (50, 99))
    return (
        f"{len(latencies) / FRAMES:.1%} answered, median {median:.1f} ms, "
        f"p99 {slowest:.1f} ms, {cores:.2f} cores"
    )


def main() -> None:
    os.environ.update(private_environment())
    rclpy.init(args=[])
    for encoding, reliability in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := Path(scratch, f"{encoding}_{reliability}")).mkdir()
            with Cell(folder) as cell:
                print(
                    f"{encoding}, {reliability}: {measure(cell, encoding, reliability)}", flush=True
                )
    rclpy.shutdown()


if __name__ == "__main__":
    main()

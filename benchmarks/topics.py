"""Frames from this process to perception_node, beside a node that answers without looking.

./run benchmark topics
"""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import rclpy
from cell import BEST_EFFORT, RELIABLE, Cell, image_of, private_cell
from scenes import breathing, image_fields, on_screen, rectangles_for, region_of
from sensor_msgs.msg import Image
from timing import resident_megabytes

from us_organ_recognition.msg import LiverSurface, OrganLabel, Regions, SeedBox
from us_organ_recognition.srv import SetSeeds

SECONDS = 15
SCREEN = 960, 720
# Node, size, encoding, whether reliable, and frames per second.
CASES = (
    ("empty", SCREEN, "mono8", True, 30),
    ("ours", SCREEN, "mono8", True, 30),
    ("ours", SCREEN, "mono8", False, 30),
    ("ours", SCREEN, "mono8", True, 120),
    ("ours", SCREEN, "bgr8", True, 30),
    ("ours", (64, 64), "mono8", True, 30),
    ("empty", (1920, 1080), "mono8", True, 30),
    ("ours", (1920, 1080), "mono8", True, 30),
)


def empty_node(namespace: str) -> None:
    rclpy.init()
    node = rclpy.create_node("empty", namespace=namespace)
    out = node.create_publisher(OrganLabel, "organ", 10)
    node.create_subscription(Image, "image", lambda m: out.publish(OrganLabel(header=m.header)), 2)
    rclpy.spin(node)


def measure(
    cell: Cell, kind: str, size: tuple[int, int], encoding: str, is_reliable: bool, rate: int
) -> str:
    def drawn(pixels: np.ndarray) -> np.ndarray:
        return cv2.resize(on_screen(pixels) if size[0] > 64 else pixels, size)

    messages = [image_of(image_fields(drawn(pixels), encoding)) for pixels in breathing("liver")]
    messages += messages[::-1]
    driver, started = cell.driver(RELIABLE if is_reliable else BEST_EFFORT), time.monotonic()
    if kind == "ours":
        node = cell.start(gallery="none")
    else:
        node = subprocess.Popen([sys.executable, __file__, cell.namespace])
        cell.callback(node.kill)
    cell.until(lambda: cell.heard["organ"], lambda: driver.publish(messages[0]), pause=1 / 30)
    first = time.monotonic() - started
    if kind == "ours":
        region = (drawn(region_of("liver").view(np.uint8) * 255) == 255) & (
            drawn(0 * breathing()[0]) == 0
        )
        region = cv2.morphologyEx(region.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5))) > 0
        boxes = [SeedBox(**box) for box in rectangles_for(region)]
        assert cell.call(SetSeeds, "set_seeds", boxes=boxes).success
    cell.listen(LiverSurface, "liver_surface", 1)
    cell.listen(Regions, "segmentation/regions", 1)
    sent, latencies = {}, []

    def answered(message: OrganLabel) -> None:
        if message.header.frame_id in sent:
            latencies.append(1000 * (time.monotonic() - sent.pop(message.header.frame_id)))

    def cpu_seconds() -> float:
        fields = Path(f"/proc/{node.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")

    cell.node.create_subscription(OrganLabel, "organ", answered, 100)
    cell.spin(0.3)
    start, cpu_before, count = time.monotonic(), cpu_seconds(), SECONDS * rate
    for number in range(count):
        message = messages[number % len(messages)]
        message.header.frame_id = str(number)
        sent[str(number)] = time.monotonic()
        driver.publish(message)
        cell.spin(start + (number + 1) / rate - time.monotonic())
    cores = (cpu_seconds() - cpu_before) / SECONDS
    cell.spin(0.5)
    halves = (f"{np.median(half):.1f}" for half in np.array_split(latencies, 2))
    busy = [
        np.mean([m.status == "ok" for m in cell.heard[topic]] or [0])
        for topic in ("liver_surface", "segmentation/regions")
    ]
    return (
        f"{len(latencies) / count:.1%} answered; median {np.median(latencies):.1f} ms "
        f"(halves: {', '.join(halves)}), p99 {np.percentile(latencies, 99):.1f} ms; "
        f"{cores:.2f} cores; {resident_megabytes(node.pid, 'VmHWM'):.0f} MB; first after "
        f"{first:.1f} s; liver traced in {busy[0]:.0%}, regions held in {busy[1]:.0%}"
    )


def main() -> None:
    for case in CASES:
        with private_cell() as cell:
            print(f"{case}: {measure(cell, *case)}", flush=True)


if __name__ == "__main__":
    empty_node(*sys.argv[1:]) if sys.argv[1:] else main()

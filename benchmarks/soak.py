"""All nodes for 30 minutes, under goals, looping clips, resizes, bad frames, seeds and enrolments.

./run benchmark soak [MINUTES]
"""

from __future__ import annotations

import asyncio
import sys
import threading
import time
from collections import Counter
from itertools import cycle

import aiohttp
import cv2
import numpy as np
from cell import Cell, image_of, mono, private_cell
from rig import Operator
from scenes import breathing, malformed_fields, on_screen, rectangles_for, region_of
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String
from timing import resident_megabytes

from us_organ_recognition.msg import SeedBox
from us_organ_recognition.results import ORGANS
from us_organ_recognition.ros.managed import LATCHED
from us_organ_recognition.ros.tour import simulated_cell
from us_organ_recognition.srv import Enroll, SetSeeds, Unenroll

SIZES = (64, 64), (1920, 1080), (960, 720)


async def watch_console(address: str, counts: Counter[str]) -> None:
    """Takes pictures as the page does, and reconnects now and then."""
    async with aiohttp.ClientSession() as session:
        while True:
            async with session.ws_connect(f"{address}socket", origin=address.rstrip("/")) as link:
                for _ in range(3000):
                    if link.closed:
                        return
                    if (await link.receive()).type is aiohttp.WSMsgType.BINARY:
                        counts["console pictures"] += 1
                        await link.send_json({"do": "next"})


def soak(cell: Cell, minutes: float) -> bool:
    nodes = {
        "simulator": cell.start("simulator_node", "-r", "image:=simulated"),
        "perception": cell.start(gallery=str(cell.log.with_name("gallery"))),
        "guidance": cell.start("guidance_node", cell_file=str(simulated_cell())),
        "console": cell.start("console_node", port=0),
    }
    counts: Counter[str] = Counter()
    operator, driver, relayed = Operator(cell), cell.driver(), {"simulator"}
    cell.node.create_subscription(Image, "simulated", lambda m: relayed and driver.publish(m), 1)
    cell.node.create_subscription(
        CompressedImage, "overlay/compressed", lambda _: counts.update(["overlays"]), 1
    )
    cell.listen(String, "console/address", LATCHED)
    watching = watch_console(cell.until(lambda: cell.heard["console/address"])[0].data, counts)
    threading.Thread(target=asyncio.run, args=(watching,), daemon=True).start()

    def play(messages: list[Image]) -> None:
        for message in messages:
            driver.publish(message)
            cell.spin(1 / 30)

    clip = [mono(pixels) for pixels in breathing()]
    resized = [
        mono(cv2.resize(on_screen(p), size)) for size in SIZES for p in breathing("liver", 20)
    ]
    seeds = [SeedBox(**box) for box in rectangles_for(region_of("kidney"))]
    memory, end = [], time.monotonic() + 60 * minutes
    for organ in cycle(ORGANS):
        counts[f"goals: {operator.find(organ).reason}"] += 1
        relayed.clear()
        play([*map(image_of, malformed_fields().values()), *resized, *clip])
        counts["seeds"] += cell.call(SetSeeds, "set_seeds", boxes=seeds).success
        play(clip * 3)
        feeding = cell.node.create_timer(0.1, lambda: driver.publish(clip[0]))
        ids = [
            *cell.call(Enroll, "enroll", label="kidney").ids,
            *cell.call(Enroll, "enroll", label="a").ids,
        ]
        cell.node.destroy_timer(feeding)
        counts["enrolments"] += len(ids)
        cell.call(Unenroll, "unenroll", ids=ids[1:])
        cell.call(SetSeeds, "set_seeds", clear=True)
        relayed.add("simulator")
        counts["results"] += len(cell.heard["organ"])
        for heard in cell.heard.values():
            heard.clear()
        if dead := [name for name, node in nodes.items() if node.poll() is not None]:
            print(f"Died: {dead}\n{cell.log.read_text()[-3000:]}")
            return False
        memory.append([resident_megabytes(node.pid) for node in nodes.values()])
        if time.monotonic() > end:
            break
    print(f"{minutes:g} minutes without a crash: {dict(sorted(counts.items()))}")
    sixths = [np.median(part, axis=0) for part in np.array_split(memory, min(6, len(memory)))]
    for name, sizes in zip(nodes, np.transpose(sixths), strict=True):
        growth = sizes[-1] / sizes[min(1, len(sizes) - 1)] - 1
        print(
            f"{name}: MB in each sixth {sizes.round().astype(int)}; {growth:+.1%} since the second"
        )
    return "Traceback" not in cell.log.read_text()


if __name__ == "__main__":
    with private_cell() as cell:
        sys.exit(not soak(cell, float(sys.argv[1]) if sys.argv[1:] else 30))

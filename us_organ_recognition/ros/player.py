"""player_node: pictures, video, DICOM or a bag, played on `image`."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from pathlib import Path

from geometry_msgs.msg import Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.time import Time
from sensor_msgs.msg import Image, TimeReference
from std_msgs.msg import Header

from us_organ_recognition.imaging.frame import Failure, Frame
from us_organ_recognition.imaging.readers.recordings import read_frames
from us_organ_recognition.pipeline.settings import TOPIC, Setting, Values
from us_organ_recognition.results import InputError
from us_organ_recognition.ros.conversions import image_message
from us_organ_recognition.ros.managed import LATCHED, ManagedNode, run_node

_AWAITED = {"nothing": 0, "image": 1, "image_and_source": 2}
SETTINGS = (
    Setting("path", "", "The picture, video, DICOM file, bag or folder to play."),
    TOPIC,
    Setting("rate", 0.0, "Frames per second. 0: as recorded, and 5 for still pictures.", (0, 1000)),
    Setting("loop", False, "Start again at the end, rather than exit."),
    Setting("frame_id", "ultrasound", "Header frame_id. Frames from a bag keep their own header."),
    Setting(
        "wait_for",
        "image",
        "Hold the first frame until these topics have a subscriber.",
        choices=tuple(_AWAITED),
    ),
)
# A listener that is discovered late still learns where the first frames came from.
SOURCE_QOS = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_STILL_SECONDS = 0.2
_SETTLE_SECONDS = 0.5  # a subscriber may learn of us after we learn of it


class PlayerNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("player_node", SETTINGS)

    def prepare(self, values: Values) -> None:
        if not values["path"] or not Path(values["path"]).exists():
            raise InputError(f"path must name a file or folder, not {values['path']!r}")
        self._values = values

    def start(self) -> None:
        self._image = self.own(self.create_publisher(Image, "image", 5))
        self._source = self.own(self.create_publisher(TimeReference, "image_source", SOURCE_QOS))
        self._spacing = self.own(self.create_publisher(Vector3, "pixel_spacing", LATCHED))
        self._last_spacing: tuple[float, float] | None = None
        self._failed = False
        self._stopping = threading.Event()
        self._worker = threading.Thread(target=self._play, name="player", daemon=True)
        self._worker.start()

    def stop(self) -> None:
        self._stopping.set()
        self._worker.join()

    def _play(self) -> None:
        wait = self._stopping.wait
        awaited = (self._image, self._source)[: _AWAITED[self._values["wait_for"]]]
        while not all(publisher.get_subscription_count() for publisher in awaited):
            if wait(0.05):
                return
        due, previous = time.monotonic() + _SETTLE_SECONDS, None
        for frame in self._frames():
            # After a stall, go on from now; a burst would only be dropped.
            due = max(due + self._gap(previous, frame), time.monotonic())
            if wait(due - time.monotonic()):
                return
            self._publish(frame)
            previous = frame
        if not wait(_SETTLE_SECONDS):
            self.exit_status = int(self._failed)

    def _frames(self) -> Iterator[Frame]:
        is_first_pass = has_frames = True
        while is_first_pass or (self._values["loop"] and has_frames):
            has_frames = False
            for frame in read_frames([self._values["path"]], self._values["topic"]):
                if not isinstance(frame, Failure):
                    has_frames = True
                    yield frame
                elif is_first_pass:
                    self._failed = True
                    self.get_logger().error(str(frame))
            is_first_pass = False

    def _gap(self, previous: Frame | None, frame: Frame) -> float:
        if previous is None:
            return 0.0
        if self._values["rate"]:
            return float(1 / self._values["rate"])
        if frame.index == 0 or frame.seconds is None or previous.seconds is None:
            return _STILL_SECONDS
        return max(frame.seconds - previous.seconds, 0.0)

    def _publish(self, frame: Frame) -> None:
        now = self.get_clock().now().nanoseconds
        stamp_ns, frame_id = frame.header or (now, self._values["frame_id"])
        header = Header(stamp=Time(nanoseconds=max(stamp_ns, 0)).to_msg(), frame_id=frame_id)
        if frame.spacing_mm or self._last_spacing:
            x, y = frame.spacing_mm or (0.0, 0.0)
            self._spacing.publish(Vector3(x=x, y=y))
        self._last_spacing = frame.spacing_mm
        self._source.publish(TimeReference(header=header, source=frame.name))
        self._image.publish(image_message(frame.pixels, header))


def main() -> int:
    return run_node(PlayerNode)

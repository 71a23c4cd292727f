"""A driver and a listener around real node processes, over real DDS."""

import array
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import count

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from scenes import image_fields
from sensor_msgs.msg import Image

from us_organ_recognition.msg import FrameStatus, NearestNeighbors, OrganLabel
from us_organ_recognition.ros.processes import running

RELIABLE = QoSProfile(depth=10)
BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
_numbers = count(1)


def image_of(fields):
    message = Image(**fields | {"data": array.array("B")})
    message.data.frombytes(fields["data"])  # in place: the setter would check each byte
    return message


def mono(pixels):
    return image_of(image_fields(pixels))


class Cell(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.namespace, self.log = f"/{folder.name.lower()}", folder / "nodes.log"
        self.node = rclpy.create_node("tester", namespace=self.namespace)
        self.callback(self.node.destroy_node)
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.heard = defaultdict(list)
        self.listen(OrganLabel, "organ")
        self.listen(NearestNeighbors, "neighbors")
        self.listen(FrameStatus, "frame_status")
        self.listen(DiagnosticArray, "/diagnostics")

    def listen(self, kind, topic, qos=200):
        return self.node.create_subscription(kind, topic, self.heard[topic].append, qos)

    def start(self, executable="perception_node", *arguments, **parameters):
        log = self.enter_context(self.log.open("a"))
        return self.enter_context(
            running(executable, self.namespace, parameters, *arguments, stderr=log)
        )

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.executor.spin_once(timeout_sec=left)

    def until(self, condition, each=lambda: None, seconds=40, pause=0.02):
        end = time.monotonic() + seconds
        while not (result := condition()):
            assert time.monotonic() < end, f"timed out; the nodes said:\n{self.log.read_text()}"
            each()
            self.spin(pause)
        return result

    def driver(self, qos=RELIABLE, kind=Image, topic="image"):
        return self.node.create_publisher(kind, topic, qos)

    def ask(self, driver, message, topic="organ"):
        """Send a frame until it is answered, and return the answer."""
        name = message.header.frame_id = f"frame {next(_numbers)}"
        driver.publish(message)
        waits = count(1)
        return self.until(
            lambda: next((m for m in self.heard[topic] if m.header.frame_id == name), None),
            each=lambda: next(waits) % 50 or driver.publish(message),
            pause=0.005,
        )

    def call(self, kind, name, **fields):
        client = self.node.create_client(kind, name)
        assert client.wait_for_service(40)
        self.spin(0.3)  # the reply's path is discovered apart from the request's
        future = client.call_async(kind.Request(**fields))
        return self.until(future.result)

    def diagnostics(self):
        """The next report's values."""
        self.heard["/diagnostics"].clear()
        ours = self.until(
            lambda: [
                m.status[0]
                for m in self.heard["/diagnostics"]
                if self.namespace in m.status[0].name
            ][1:]
        )
        return {pair.key: pair.value for pair in ours[-1].values}

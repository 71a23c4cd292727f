"""A driver and a listener around real node processes, over real DDS."""

import array
import os
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from scenes import image_fields
from sensor_msgs.msg import Image

from us_organ_recognition.msg import FrameStatus, NearestNeighbors, OrganLabel
from us_organ_recognition.ros.processes import private_environment, running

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
        self.heard, self.clients = defaultdict(list), {}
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
        if name not in self.clients:
            self.clients[name] = self.node.create_client(kind, name)
            self.until(self.clients[name].service_is_ready)
            self.spin(0.3)  # the reply's path is discovered apart from the request's
        self.until(self.clients[name].service_is_ready)
        return self.answer(lambda: self.clients[name].call_async(kind.Request(**fields)))

    def answer(self, ask):
        """Fast DDS drops a reply whose path it has not yet discovered, so ask again after 8 s."""
        futures, turns = [ask()], count(1)
        return self.until(
            lambda: next((future.result() for future in futures if future.done()), None),
            each=lambda: next(turns) % 400 or futures.append(ask()),
        )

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


@contextmanager
def private_cell():
    """For a benchmark: a cell on a domain of its own."""
    os.environ.update(private_environment())
    rclpy.init(args=[])
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, f"cell{next(_numbers)}")).mkdir()
        with Cell(folder) as cell:
            yield cell
    rclpy.shutdown()

"""console_node: the operator's page. It uses only the other nodes' public interfaces."""

from __future__ import annotations

import asyncio
from typing import Any

import numpy as np
from geometry_msgs.msg import TwistStamped
from rclpy.action import ActionClient
from sensor_msgs.msg import RegionOfInterest
from std_msgs.msg import Bool, String
from std_srvs.srv import Trigger

from us_organ_recognition.action import FindOrgan
from us_organ_recognition.console.server import ConsoleServer, Fields
from us_organ_recognition.msg import SeedBox
from us_organ_recognition.pipeline.settings import Setting, Values
from us_organ_recognition.results import Box, InputError
from us_organ_recognition.ros.console_feed import ConsoleFeed
from us_organ_recognition.ros.geometry import twist_message
from us_organ_recognition.ros.managed import LATCHED, ManagedNode, run_node
from us_organ_recognition.srv import Enroll, EntryPicture, SetSeeds, Unenroll

SETTINGS = (Setting("port", 8765, "On 127.0.0.1. 0: any free one.", (0, 65535)),)
_SERVICES = {
    "stop": Trigger, "set_seeds": SetSeeds, "enroll": Enroll, "unenroll": Unenroll,
    "entry_picture": EntryPicture,
}  # fmt: skip
_JOG = np.array([25.0, 25.0, 0.35, 0.35, 0.45])  # mm/s and rad/s
_ANSWER_SECONDS = 5.0
_MAX_PIXEL = 100_000


class ConsoleNode(ManagedNode):
    def __init__(self) -> None:
        super().__init__("console_node", SETTINGS)
        self._calls = {name: self.create_client(kind, name) for name, kind in _SERVICES.items()}
        self._finder = ActionClient(self, FindOrgan, "find_organ")

    def prepare(self, values: Values) -> None:
        self._port = values["port"]

    def start(self) -> None:
        self._enable = self.own(self.create_publisher(Bool, "guidance/enable", 1))
        self._jog = self.own(self.create_publisher(TwistStamped, "guidance/operator", 1))
        self._feed = ConsoleFeed(self)
        self._server = ConsoleServer(self, self._port)
        address = self.own(self.create_publisher(String, "console/address", LATCHED))
        address.publish(String(data=self._server.address))
        self.get_logger().info(f"The console is at {self._server.address}")

    def stop(self) -> None:
        self._server.close()
        self._feed.close()

    def state(self) -> Fields:
        return self._feed.state()

    def frame(self) -> tuple[Fields, bytes] | None:
        return self._feed.frame()

    def signal(self, name: str, fields: Fields) -> None:
        if name == "jog":
            if not ((guidance := self.state()["guidance"]) and guidance["simulated"]):
                return
            twist = np.insert(np.array(fields["shares"], float).clip(-1, 1) * _JOG, 2, 0)
            self._jog.publish(TwistStamped(header=self.header(), twist=twist_message(twist)))
        self._enable.publish(Bool(data=name != "release"))

    async def request(self, name: str, fields: Fields) -> Fields:
        if name == "find":
            return await self._find(_text(fields["organ"]), bool(fields["hold"]))
        if name == "stop":
            stopping = asyncio.ensure_future(self._call("stop"))
            try:
                await asyncio.wait([stopping], timeout=0.05)
            finally:
                self.signal("release", {})  # also stops the probe if the service does not answer
            await stopping
        elif name in ("segment", "unsegment"):
            boxes = [
                SeedBox(label=_text(box["label"]), **_box(box)._asdict())
                for box in fields.get("boxes", ())
            ]
            await self._call("set_seeds", boxes=boxes, clear=name == "unsegment")
        elif name == "enrol":
            x, y, width, height = _box(fields["box"]) if fields.get("box") else (0, 0, 0, 0)
            box = RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)
            return {
                "ids": list((await self._call("enroll", label=_text(fields["label"]), box=box)).ids)
            }
        elif name == "unenrol":
            await self._call("unenroll", ids=[int(number) for number in fields["ids"]])
        else:
            raise InputError(f"no such request: {name}")
        return {}

    async def entry_picture(self, number: int) -> bytes:
        return bytes((await self._call("entry_picture", id=number)).picture.data)

    async def _find(self, organ: str, hold: bool) -> Fields:
        if not self._finder.server_is_ready():
            raise InputError("guidance_node is not running")
        goal = FindOrgan.Goal(organ=organ, hold=hold)
        if not (await _answer_to(self._finder.send_goal_async(goal), "find_organ")).accepted:
            raise InputError("The goal was refused.")
        return {}

    async def _call(self, name: str, **fields: object) -> Any:
        if not (client := self._calls[name]).service_is_ready():
            raise InputError(f"no node offers {name}")
        answer = await _answer_to(client.call_async(_SERVICES[name].Request(**fields)), name)
        if not getattr(answer, "success", True):
            raise InputError(answer.message)
        return answer


async def _answer_to(future: Any, name: str) -> Any:
    for _ in range(int(_ANSWER_SECONDS / 0.01)):
        if future.done():
            return future.result()
        await asyncio.sleep(0.01)
    future.cancel()
    raise InputError(f"{name} did not answer")


def _text(value: object) -> str:
    """A wrong type or a broken character in a message's field can abort the process."""
    return str(value).encode().decode()


def _box(fields: Fields) -> Box:
    box = Box(*(int(fields[name]) for name in Box._fields))
    if not 0 <= min(box) <= max(box) <= _MAX_PIXEL:
        raise InputError("the rectangle is outside the frame")
    return box


def main() -> int:
    return run_node(ConsoleNode)

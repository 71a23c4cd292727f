"""Drive a real guidance_node over DDS, with the test or the simulator as the cell."""

import time

import numpy as np
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from guided import TRUNK, analysis_of, on_trunk
from rclpy.action import ActionClient
from std_msgs.msg import Bool, Header

from us_organ_recognition.action import FindOrgan
from us_organ_recognition.guidance.geometry import moved
from us_organ_recognition.msg import FrameStatus, GuidanceStatus, OrganLabel
from us_organ_recognition.pipeline.messages import Messages
from us_organ_recognition.ros import geometry
from us_organ_recognition.ros.conversions import make_message
from us_organ_recognition.ros.tour import simulated_cell

# A busy machine can starve a node for 160 ms, which rightly ends a goal.
HICCUPS = ("input_lost", "released", "not_ready")


class Operator:
    """Holds the run button, sends goals and hears the twists."""

    def __init__(self, cell):
        self.cell, self.twists, self.is_holding = cell, [], True
        self.enable = cell.node.create_publisher(Bool, "guidance/enable", 1)
        self.finder = ActionClient(cell.node, FindOrgan, "find_organ")
        cell.listen(GuidanceStatus, "guidance/status", 10)
        cell.node.create_subscription(TwistStamped, "guidance/twist", self.on_twist, 100)
        cell.node.create_timer(0.02, self.tick)

    def on_twist(self, message):
        self.twists.append((time.monotonic(), geometry.twist_from(message.twist), message.header))

    def tick(self):
        if self.is_holding:
            self.enable.publish(Bool(data=True))

    def status(self, condition=lambda _: True, seconds=90):
        """The next one that meets the condition."""
        heard = self.cell.heard["guidance/status"]
        heard.clear()
        return self.cell.until(lambda: next(filter(condition, heard), None), seconds=seconds)

    def blocked_by(self, words):
        self.status(lambda status: words in " ".join(status.blockers))
        assert not self.send("liver").accepted

    def send(self, organ, feedback=None, **fields):
        self.cell.until(self.finder.server_is_ready)
        goal = FindOrgan.Goal(organ=organ, **fields)
        return self.cell.answer(lambda: self.finder.send_goal_async(goal, feedback))

    def begin(self, organ="spleen", **fields):
        """The handle and the future result of a goal that has set the probe in motion."""
        for _ in range(10):
            self.status(lambda status: not status.blockers)
            self.twists.clear()
            if (handle := self.send(organ, **fields)).accepted:
                result = handle.get_result_async()
                self.cell.until(lambda result=result: result.done() or len(self.twists) > 10)
                if not result.done():
                    return handle, result
        raise AssertionError(self.cell.log.read_text())

    def find(self, organ, **fields):
        for _ in range(10):
            result = self.cell.until(self.begin(organ, **fields)[1].result, seconds=150).result
            if result.reason not in HICCUPS:
                break
        return result

    def halt_time(self):
        """When the zeros began. Checks that they did, and that silence followed."""
        self.cell.until(lambda: time.monotonic() - self.twists[-1][0] > 0.5)
        last_motion = max(n for n, (_, twist, _) in enumerate(self.twists) if twist.any())
        assert 1 <= len(self.twists) - last_motion - 1 <= 10
        return self.twists[last_motion + 1][0]


class Rig(Operator):
    """The test also plays arm and perception, so that it can break each input alone."""

    def __init__(self, cell):
        super().__init__(cell)
        kinds = {
            "frame_status": FrameStatus, "organ": OrganLabel, "probe_pose": PoseStamped,
            "wrench": WrenchStamped,
        }  # fmt: skip
        self.out = {
            topic: cell.node.create_publisher(kind, topic, 5) for topic, kind in kinds.items()
        }
        self.mend()
        self.pose = on_trunk()

    def mend(self):
        self.silent, self.force, self.frame_id, self.is_holding = set(), 3.0, "simulator", True
        self.pose_error, self.orientation = 0.0, "unset"
        self.show(analysis_of("bladder"))

    def show(self, analysis):
        self.results = Messages(make_message, ["recognition"], self.orientation).of(
            Header(), analysis
        )

    def on_twist(self, message):
        super().on_twist(message)
        self.pose = moved(self.pose, self.twists[-1][1], 0.02)
        self.pose[:3, 3] = TRUNK.level_with(self.pose[:3, 3], TRUNK.spot(0, 0))

    def tick(self):
        super().tick()
        pose = PoseStamped(
            header=Header(frame_id=self.frame_id), pose=geometry.pose_message(self.pose)
        )
        pose.pose.position.x += self.pose_error
        wrench = WrenchStamped(
            wrench=geometry.wrench_message(np.array([0, 0, self.force, 0, 0, 0]))
        )
        messages = self.results | {"probe_pose": pose, "wrench": wrench}
        for topic, publisher in self.out.items():
            if topic not in self.silent:
                publisher.publish(messages[topic])


def start_simulation(cell, guidance=None, perception=None, **simulator):
    return [
        cell.start("simulator_node", **simulator),
        cell.start(**{"gallery": "none", **(perception or {})}),
        cell.start("guidance_node", **{"cell_file": str(simulated_cell()), **(guidance or {})}),
    ]

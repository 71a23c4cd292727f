"""Each way in which motion must end, or must not begin, over real DDS.

test_guidance_safety.py holds the 200 ms to account on a simulated clock; here the bound is loose.
"""

import os
import signal
import time
from dataclasses import replace

import numpy as np
import pytest
from action_msgs.msg import GoalStatus
from cell import Cell
from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from guided import CELL, analysis_of, on_trunk
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.time import Time
from rig import Rig
from scenes import scan, write_picture
from sensor_msgs.msg import Image
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from touches import MOUNT

from us_organ_recognition.guidance.controllers import MAX_LEAD_MM
from us_organ_recognition.guidance.geometry import placed, seen_from
from us_organ_recognition.results import Status
from us_organ_recognition.ros import geometry
from us_organ_recognition.ros.tour import simulated_cell


@pytest.fixture(scope="module")
def shared_rig(tmp_path_factory):
    with Cell(tmp_path_factory.mktemp(f"rig{os.getpid()}_")) as cell:
        cell.start("guidance_node", cell_file=str(simulated_cell()))
        yield Rig(cell)


@pytest.fixture
def rig(shared_rig):
    shared_rig.cell.call(Trigger, "stop")
    shared_rig.mend()
    shared_rig.pose = on_trunk()
    shared_rig.status(lambda status: not status.blockers)
    shared_rig.twists.clear()
    node = shared_rig.cell.node
    kept = {*node.timers, *node.publishers}
    yield shared_rig
    # What a failed test leaves running must not fail the next.
    for timer in set(node.timers) - kept:
        node.destroy_timer(timer)
    for publisher in set(node.publishers) - kept:
        node.destroy_publisher(publisher)


def picture(status, **changes):
    return lambda rig: rig.show(replace(analysis_of("bladder"), status=status, **changes))


def let_go(rig):
    rig.is_holding = False
    rig.enable.publish(Bool(data=False))


BREAKS = {
    "results stop": ("input_lost", lambda rig: rig.silent.add("organ")),
    "poses stop": ("input_lost", lambda rig: rig.silent.add("probe_pose")),
    "wrench stops": ("input_lost", lambda rig: rig.silent.add("wrench")),
    "heartbeat stops": ("released", lambda rig: setattr(rig, "is_holding", False)),
    "button released": ("released", let_go),
    "frozen": ("frozen", picture(Status.FROZEN)),
    "lifted": ("no_contact", picture(Status.NO_CONTACT, contact=None)),
    "NaN pose": ("bad_input", lambda rig: setattr(rig, "pose_error", np.nan)),
    "NaN wrench": ("bad_input", lambda rig: setattr(rig, "force", np.nan)),
    "other frame": ("bad_input", lambda rig: setattr(rig, "frame_id", "world")),
    "force": ("excess_force", lambda rig: setattr(rig, "force", 16.0)),
    "stop": (
        "stopped",
        lambda rig: rig.cell.call(Trigger, "stop"),
    ),
}


@pytest.mark.parametrize("name", BREAKS)
def test_zeros_then_silence_and_no_resuming(name, rig):
    reason, cause = BREAKS[name]
    _, result = rig.begin()
    cause(rig)
    broken_at = time.monotonic()
    assert rig.cell.until(result.result).result.reason == reason
    rig.mend()
    assert rig.halt_time() - broken_at < 1
    assert rig.status().state == "idle" and result.result().status == GoalStatus.STATUS_ABORTED


def test_twists_need_a_goal_and_are_bounded_stamped_and_off_the_beam(rig):
    rig.cell.spin(0.5)
    assert not rig.twists
    rig.begin()
    rig.cell.until(lambda: len(rig.twists) > 50)
    twists = np.array([twist for _, twist, _ in rig.twists])
    assert not twists[:, 2].any() and 30 < np.linalg.norm(twists[:, :3], axis=1).max() < 40.001
    assert np.linalg.norm(np.diff(twists[:, :3], axis=0), axis=1).max() < 3.21
    assert np.linalg.norm(twists[:, 3:], axis=1).max() < 0.524
    header = rig.twists[-1][2]
    age = rig.cell.node.get_clock().now() - Time.from_msg(header.stamp)
    assert header.frame_id == "probe" and 0 <= age.nanoseconds < 2e9


def test_a_goal_waits_for_the_heartbeat_and_gives_feedback(rig):
    let_go(rig)
    rig.status(lambda status: not status.run_held)
    rig.cell.spin(0.3)  # the zeros that ended the previous test's goal
    rig.twists.clear()
    feedback = []
    assert rig.send("liver", feedback.append).accepted
    rig.cell.until(lambda: len(feedback) > 4)
    assert not rig.twists and feedback[-1].feedback.status.state == "waiting"
    rig.is_holding = True
    assert rig.status(lambda status: status.state == "travelling").hint == "slide toward the head"


def test_a_goal_can_be_preempted_cancelled_and_timed_out(rig):
    _, first = rig.begin()
    handle = rig.send("liver")
    assert rig.cell.until(first.result).result.reason == "preempted"
    rig.status(lambda status: status.state == "travelling")
    handle.cancel_goal_async()
    second = rig.cell.until(handle.get_result_async().result)
    assert (second.status, second.result.reason) == (GoalStatus.STATUS_CANCELED, "cancelled")
    rig.halt_time()
    assert rig.find("spleen", timeout=0.6).reason == "timed_out"


def test_an_operator_takes_over_through_the_same_limits(rig):
    node, wish = (
        rig.cell.node,
        TwistStamped(twist=geometry.twist_message(np.array([0, 500, 500, 0, 0, 0.0]))),
    )
    joystick = node.create_publisher(TwistStamped, "guidance/operator", 1)
    _, result = rig.begin()
    timer = node.create_timer(0.02, lambda: joystick.publish(wish))
    assert rig.cell.until(result.result).result.reason == "taken_over"
    rig.cell.until(lambda: np.allclose(rig.twists[-1][1], (0, 40, 0, 0, 0, 0)))
    node.destroy_timer(timer)
    joystick.publish(TwistStamped())
    rig.halt_time()


@pytest.mark.parametrize(("kind", "topic"), [(Image, "image"), (PoseStamped, "probe_pose")])
def test_a_second_publisher_ends_and_blocks_motion(kind, topic, rig):
    _, result = rig.begin()
    for _ in range(2):
        rig.cell.driver(kind=kind, topic=topic)
    assert "publishers" in rig.cell.until(result.result).result.detail
    rig.halt_time()
    rig.blocked_by("publishers")


def test_a_mirrored_picture_ends_the_motion(cell, tmp_path):
    replace(CELL, pose_frame="simulator", trunk=None).save(path := tmp_path / "cell.json")
    cell.start("guidance_node", cell_file=str(path))
    rig, centred = Rig(cell), analysis_of("bladder")
    bladder, found = placed(rig.pose, np.array([-15.0, 0, 70])), centred.recognition
    mm_per_pixel, box = 150 / centred.fan.depth, found.organ_map.box

    def draw_on_the_wrong_side():
        shift = round(-seen_from(rig.pose, bladder)[0] / mm_per_pixel)
        shifted = replace(found.organ_map, box=box._replace(x=box.x + max(shift, 0)))
        rig.show(replace(centred, recognition=replace(found, organ_map=shifted)))

    cell.node.create_timer(0.02, draw_on_the_wrong_side)
    assert rig.find("bladder").reason == "diverging"
    rig.halt_time()


def test_a_recording_cannot_drive_the_arm(cell, tmp_path):
    cell.start("guidance_node", cell_file=str(simulated_cell()))
    cell.start("player_node", path=str(write_picture(tmp_path / "a.png", scan())), loop=True)
    Rig(cell).blocked_by("is a recording")


@pytest.mark.parametrize("how", ["deactivate", signal.SIGINT, signal.SIGTERM])
def test_the_end_of_the_node_sends_zeros(how, cell):
    node, rig = cell.start("guidance_node", cell_file=str(simulated_cell())), Rig(cell)
    _, result = rig.begin()
    if how == "deactivate":
        cell.call(ChangeState, "guidance_node/change_state", transition=Transition(label=how))
        assert not rig.send("liver").accepted
    else:
        node.send_signal(how)
    assert cell.until(result.result).result.reason == "deactivated"
    rig.halt_time()
    assert "Traceback" not in cell.log.read_text()


def test_by_default_a_goal_needs_an_orientation_and_a_tared_wrench(cell):
    cell.start("guidance_node")
    rig = Rig(cell)
    rig.blocked_by("orientation is not set")
    rig.orientation = "normal"
    rig.show(analysis_of("bladder"))
    rig.blocked_by("not tared")
    assert "lift the probe" in cell.call(Trigger, "tare").message
    picture(Status.NO_CONTACT, contact=None)(rig)
    cell.until(lambda: cell.call(Trigger, "tare").success)
    assert not rig.twists
    rig.show(analysis_of("bladder"))
    rig.begin()


def test_an_advisory_node_gives_hints_and_has_no_twist_topic(cell):
    cell.start("guidance_node", cell_file=str(simulated_cell()), advisory=True)
    rig = Rig(cell)
    rig.is_holding = False
    rig.status(lambda status: status.trunk.z)
    assert rig.send("liver").accepted
    assert rig.status(lambda status: status.hint).hint == "slide toward the head"
    assert not rig.twists and not cell.node.count_publishers(f"{cell.namespace}/guidance/twist")


@pytest.mark.parametrize("controller", ["cartesian", "servo"])
def test_the_controller_gets_its_own_commands_and_is_halted_if_guidance_dies(
    controller, cell, tmp_path
):
    replace(CELL, pose_frame="simulator", flange_to_probe=MOUNT).save(
        path := tmp_path / "cell.json"
    )
    cell.start("controller_node", cell_file=str(path), controller=controller)
    rig, heard = Rig(cell), cell.heard
    twist = np.array([20.0, 0, 0, 0, 0, 0])
    outputs = {
        "servo_twist": TwistStamped,
        "target_frame": PoseStamped,
        "target_wrench": WrenchStamped,
    }
    for topic, kind in outputs.items():
        cell.listen(kind, topic)
    cell.node.destroy_subscription(
        next(s for s in cell.node.subscriptions if s.msg_type is TwistStamped)
    )
    source, message = (
        cell.driver(kind=TwistStamped, topic="guidance/twist"),
        TwistStamped(twist=geometry.twist_message(twist)),
    )
    probe = rig.pose @ MOUNT
    if controller == "servo":
        sent = heard["servo_twist"]
        cell.until(lambda: len(sent) > 5, lambda: source.publish(message))
        assert sent[0].header.frame_id == "simulator"
        assert np.allclose(geometry.twist_from(sent[0].twist)[:3], 20 * probe[:3, 0])
        cell.until(lambda: not geometry.twist_from(sent[-1].twist).any())
        return

    def lead():
        return np.linalg.norm(geometry.pose_from(heard["target_frame"][-1].pose) - rig.pose)

    cell.until(
        lambda: heard["target_frame"] and heard["target_wrench"] and lead() > MAX_LEAD_MM - 0.01,
        lambda: source.publish(message),
    )
    assert lead() < MAX_LEAD_MM + 0.01 and heard["target_frame"][0].header.frame_id == "simulator"
    assert np.allclose(geometry.wrench_from(heard["target_wrench"][0].wrench)[:3], 5 * MOUNT[:3, 2])
    cell.until(
        lambda: lead() < 1e-6 and not geometry.wrench_from(heard["target_wrench"][-1].wrench).any()
    )

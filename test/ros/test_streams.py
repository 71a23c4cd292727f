import os
import signal
import subprocess
import sys

import cv2
import numpy as np
import pytest
from cell import BEST_EFFORT, RELIABLE, image_of, mono
from geometry_msgs.msg import Vector3
from rosgraph_msgs.msg import Clock
from scenes import ENCODINGS, breathing, image_fields, malformed_fields, on_screen, over_belly, scan
from sensor_msgs.msg import CompressedImage

from us_organ_recognition.ros.managed import LATCHED

UNTUNED_DRIVER = """
import time, rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
rclpy.init()
publisher = rclpy.create_node("driver").create_publisher(Image, "{}/image", qos_profile_sensor_data)
frames = [Image(height=h, width=w, step=w, encoding="mono8") for h, w in ((2160, 3840), (64, 64))]
for frame in frames:
    frame.data.frombytes(bytes(frame.height * frame.width))
for _ in range(1000):
    for frame in frames:
        publisher.publish(frame)
    time.sleep(0.04)
"""


def test_every_encoding_gives_the_same_result(cell, recognizer):
    cell.start()
    driver, expected = cell.driver(), recognizer.recognize(scan())
    for kind in ENCODINGS:
        for padding, big_endian in ((0, False), (5, True)):
            answer = cell.ask(driver, image_of(image_fields(scan(), kind, padding, big_endian)))
            assert (answer.label, answer.confidence) == (
                "kidney",
                pytest.approx(expected.confidence),
            ), kind
            assert answer.in_view[0].x == pytest.approx(expected.in_view[0].x)


def test_compressed_frames_follow_a_remapped_topic(cell, recognizer):
    cell.start("perception_node", "-r", "image:=probe/b_mode")
    driver = cell.driver(kind=CompressedImage, topic="probe/b_mode/compressed")
    for suffix, tolerance in (("png", 1e-6), ("jpeg", 0.03)):
        message = CompressedImage(
            format=suffix, data=cv2.imencode(f".{suffix}", scan())[1].tobytes()
        )
        answer = cell.ask(driver, message)
        assert answer.confidence == pytest.approx(
            recognizer.recognize(scan()).confidence, abs=tolerance
        )


@pytest.mark.parametrize("first", [RELIABLE, BEST_EFFORT], ids=["reliable", "best_effort"])
@pytest.mark.parametrize("driver_first", [True, False])
def test_any_driver_is_heard_in_any_order_and_after_restarts(cell, first, driver_first):
    driver = cell.driver(first) if driver_first else None
    cell.start()
    cell.until(lambda: cell.heard["frame_status"])
    for qos in (first, BEST_EFFORT, RELIABLE):
        driver = driver or cell.driver(qos)
        assert cell.ask(driver, mono(on_screen(scan()))).label == "kidney"

        def matched(qos=qos):
            ends = cell.node.get_subscriptions_info_by_topic(f"{cell.namespace}/image")
            return [end.qos_profile.reliability for end in ends] == [qos.reliability]

        cell.until(matched)
        cell.node.destroy_publisher(driver)
        driver = None


def test_reliability_can_be_overridden(cell):
    cell.start(**{f"qos_overrides.{cell.namespace}/image.subscription.reliability": "best_effort"})
    cell.ask(cell.driver(RELIABLE), mono(scan()))
    (end,) = cell.node.get_subscriptions_info_by_topic(f"{cell.namespace}/image")
    assert end.qos_profile.reliability == BEST_EFFORT.reliability


def test_the_newest_frame_wins(cell):
    node, driver = cell.start(), cell.driver()
    message = mono(cv2.resize(scan(), (128, 96)))
    cell.ask(driver, message)
    cell.heard["organ"].clear()
    node.send_signal(signal.SIGSTOP)
    for number in range(1, 41):
        message.header.stamp.sec = number
        driver.publish(message)
    node.send_signal(signal.SIGCONT)
    cell.until(lambda: cell.heard["organ"] and cell.heard["organ"][-1].header.stamp.sec == 40)
    assert len(cell.heard["organ"]) < 20


def test_frames_lost_in_transit_are_noticed_and_the_cure_named(cell):
    cell.start()
    environment = {k: v for k, v in os.environ.items() if k != "FASTRTPS_DEFAULT_PROFILES_FILE"}
    driver = subprocess.Popen(
        [sys.executable, "-c", UNTUNED_DRIVER.format(cell.namespace)], env=environment
    )
    cell.callback(driver.wait)
    cell.callback(driver.terminate)
    cell.until(lambda: "lost in transit" in cell.log.read_text())
    assert "fastdds.xml" in cell.log.read_text() and int(cell.diagnostics()["frames_lost"]) > 0


def test_silence_is_explained(cell):
    cell.driver(BEST_EFFORT)
    cell.driver(topic="camera/raw")
    cell.start()
    cell.until(lambda: f"{cell.namespace}/tester" in cell.log.read_text())
    log = cell.log.read_text()
    assert f"No frames on {cell.namespace}/image" in log and "best_effort" in log
    assert f"{cell.namespace}/camera/raw" in log
    assert cell.heard["frame_status"][-1].status == "no_input"


def test_malformed_frames_are_counted_and_skipped(cell):
    cell.start()
    driver = cell.driver()
    cell.ask(driver, mono(scan()))
    for cause, fields in malformed_fields().items():
        status = cell.ask(driver, image_of(fields), "frame_status")
        assert status.status == "bad_frame" and cause in status.detail
    assert cell.ask(driver, mono(scan())).label == "kidney"
    assert {message.label for message in cell.heard["organ"]} == {"kidney"}
    assert int(cell.diagnostics()["bad_frames"]) >= len(malformed_fields())
    assert cell.log.read_text().count("Skipped a frame") < len(malformed_fields())


def test_frozen_and_uncoupled_frames_are_marked(cell):
    cell.start()
    driver = cell.driver()
    assert all(cell.ask(driver, mono(pixels)).trusted for pixels in breathing(count=5))
    still = cell.until(lambda: not (answer := cell.ask(driver, mono(scan()))).trusted and answer)
    assert (still.label, still.steady_label) == ("kidney", "unknown")
    assert cell.ask(driver, mono(scan()), "frame_status").status == "frozen"
    assert not cell.ask(driver, mono(scan()), "neighbors").trusted
    lifted = cell.ask(driver, mono(over_belly(lift=40).pixels), "frame_status")
    assert lifted.status == "no_contact" and lifted.contact < 0.3
    pressed = cell.ask(driver, mono(scan("liver")), "frame_status")
    assert pressed.status == "ok" and len(pressed.line_confidence) == 32


def settle(cell, driver, first_second):
    """Zero for the first second gives zero stamps throughout."""
    for number, pixels in enumerate(breathing() * 20):
        message = mono(pixels)
        message.header.stamp.sec = first_second and first_second + number
        if (answer := cell.ask(driver, message)).steady_label == "kidney":
            assert answer.header == message.header
            return
    pytest.fail("the steady label never settled")


def test_a_new_size_or_depth_or_a_loop_resets_the_steady_label(cell):
    cell.start()
    driver = cell.driver()
    settle(cell, driver, 0)
    assert cell.ask(driver, mono(on_screen(scan()))).steady_label == "unknown"
    settle(cell, driver, 0)
    deeper = [cell.ask(driver, mono(pixels)) for pixels in breathing(count=3, depth_mm=185)]
    assert (deeper[-1].label, deeper[-1].steady_label) == ("kidney", "unknown")
    settle(cell, driver, 100)
    looped = mono(scan())
    looped.header.stamp.sec = 50
    assert cell.ask(driver, looped).steady_label == "unknown"


def test_a_paused_bag_is_noticed_under_simulated_time(cell):
    cell.start(use_sim_time=True)
    driver, clock = cell.driver(), cell.driver(kind=Clock, topic="/clock")
    now = Clock()
    now.clock.sec = 77
    cell.ask(driver, mono(scan()))

    def paused():
        last = cell.heard["frame_status"][-1:]
        return last and (last[0].status, last[0].header.stamp.sec) == ("no_input", 77)

    cell.until(paused, each=lambda: clock.publish(now))
    assert cell.ask(driver, mono(scan("liver"))).trusted


def test_a_spacing_from_a_topic_lasts_until_the_depth_changes(cell):
    spacing = cell.driver(LATCHED, Vector3, "pixel_spacing")
    spacing.publish(Vector3(x=0.25, y=0.5))
    cell.start()
    driver = cell.driver()

    def spacing_at(depth_mm):
        status = cell.ask(driver, mono(scan("liver", depth_mm=depth_mm)), "frame_status")
        return status.spacing_x, status.spacing_y

    cell.until(lambda: spacing_at(150) == (0.25, 0.5))
    cell.spin(0.5)
    assert [spacing_at(120), spacing_at(120)] == [(0, 0)] * 2
    spacing.publish(Vector3(x=0.125, y=0.125))
    cell.until(lambda: spacing_at(120) == (0.125, 0.125))
    values = cell.diagnostics()
    assert np.isfinite(
        [float(values[key]) for key in ("input_rate_hz", "latency_median_ms", "frames_dropped")]
    ).all()

import gc
import os

import pytest
import rclpy
from cell import Cell

from us_organ_recognition.ros.processes import private_environment


@pytest.fixture(scope="session", autouse=True)
def ros():
    os.environ.update(private_environment(), ROS_PYTHON_CHECK_FIELDS="1")
    rclpy.init(args=[])
    yield
    rclpy.shutdown()


@pytest.fixture(autouse=True)
def no_collector_pauses():
    """A full collection takes over 200 ms here, and the test is the heartbeat and often the arm."""
    gc.disable()
    yield
    gc.collect(1)
    gc.enable()


@pytest.fixture
def cell(tmp_path_factory):
    with Cell(tmp_path_factory.mktemp(f"cell{os.getpid()}_")) as cell:
        yield cell

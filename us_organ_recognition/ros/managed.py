"""What all our nodes share: declared parameters, a lifecycle that starts itself, a clean exit."""

from __future__ import annotations

import gc
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import cv2
import rclpy
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import ParameterException
from rclpy.executors import SingleThreadedExecutor
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header
from threadpoolctl import threadpool_limits

from us_organ_recognition.pipeline.settings import Setting, Values
from us_organ_recognition.results import InputError

AUTOSTART = Setting(
    "autostart", True, "Configure and activate at start, without a lifecycle manager."
)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# Hears any publisher, and a lost message never holds up a newer one.
NEWEST = QoSProfile(depth=3, reliability=ReliabilityPolicy.BEST_EFFORT)
SUCCESS = TransitionCallbackReturn.SUCCESS
_LAST_SPINS = 8


class ManagedNode(LifecycleNode):
    """Subclasses read their parameters in `prepare`, and work between `start` and `stop`."""

    def __init__(self, name: str, settings: Sequence[Setting]) -> None:
        super().__init__(name)
        self.exit_status: int | None = None  # setting it ends the process
        self._settings: dict[str, Setting] = {}
        self._is_configured = self._is_active = False
        self._owned: list[Any] = []
        self.add_on_set_parameters_callback(self._check)
        for setting in (*settings, AUTOSTART):
            self.declare(setting)

    def prepare(self, values: Values) -> None:
        raise NotImplementedError

    def start(self) -> None:
        raise NotImplementedError

    def stop(self) -> None:
        raise NotImplementedError

    def declare(self, setting: Setting) -> None:
        # Dynamic typing lets `rate:=5` stand for 5.0; `_check` enforces the type.
        descriptor = ParameterDescriptor(
            description=setting.description,
            additional_constraints=setting.constraint,
            dynamic_typing=True,
        )
        if setting.limits and isinstance(setting.default, float):
            low, high = map(float, setting.limits)
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
        elif setting.limits:
            low, high = map(int, setting.limits)
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        self._settings[setting.name] = setting
        self.declare_parameter(setting.name, setting.default, descriptor)

    def own(self, entity: Any) -> Any:
        """Have a publisher, subscription, service or timer destroyed after `stop`."""
        self._owned.append(entity)
        return entity

    def header(self, frame_id: str = "") -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=frame_id)

    def steady_timer(self, seconds: float, callback: Callable[[], None]) -> Any:
        """A timer that goes on while simulated time stands still."""
        return self.create_timer(seconds, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def on_configure(self, state: object) -> TransitionCallbackReturn:
        try:
            self.prepare({name: self.get_parameter(name).value for name in self._settings})
        except InputError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        self._is_configured = True
        return SUCCESS

    def on_activate(self, state: object) -> TransitionCallbackReturn:
        try:
            self.start()
        except InputError as error:
            self.get_logger().error(str(error))
            self._destroy_owned()
            return TransitionCallbackReturn.FAILURE
        self._is_active = True
        return SUCCESS

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        if self._is_active:
            self._is_active = False
            self.stop()
            self._destroy_owned()
        return SUCCESS

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        self._is_configured = False
        return SUCCESS

    def on_shutdown(self, state: object) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

    def _destroy_owned(self) -> None:
        while self._owned:
            entity = self._owned.pop()
            getattr(self, f"destroy_{type(entity).__name__.lower()}")(entity)

    def _check(self, parameters: list[Parameter]) -> SetParametersResult:
        for parameter in parameters:
            if setting := self._settings.get(parameter.name):
                reason = setting.problem_with(parameter.value)
                if not reason and self._is_configured:
                    reason = f"{parameter.name} is read on configure; deactivate and clean up first"
                if reason:
                    return SetParametersResult(successful=False, reason=reason)
        return SetParametersResult(successful=True)


def run_node(make: Callable[[], ManagedNode]) -> int:
    """Spin a node until it ends itself, or Ctrl-C or SIGTERM arrives. Returns the exit status."""
    cv2.setNumThreads(1)
    threadpool_limits(1)  # an idle OpenBLAS thread spins, and would take a whole core
    signals: list[int] = []
    # Our own handlers leave the context alive, so that a node can still publish as it stops.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = make()
    except ParameterException as error:
        print(f"Bad parameter: {error}", file=sys.stderr)
        return 2
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    try:
        if node.get_parameter(AUTOSTART.name).value and not (
            node.trigger_configure() == SUCCESS and node.trigger_activate() == SUCCESS
        ):
            return 2
        node.get_logger().info("Started.")  # rclpy's first log line takes 100 ms; pay that now
        gc.freeze()  # else a full collection walks every import, and holds up a stop by 30 ms
        while not signals and node.exit_status is None:
            executor.spin_once(timeout_sec=0.1)
        return node.exit_status or 0
    finally:
        node.on_deactivate(None)
        for _ in range(_LAST_SPINS):  # so that a last result gets out
            executor.spin_once(timeout_sec=0.02)
        node.destroy_node()
        rclpy.shutdown()


@contextmanager
def plain_node(name: str, namespace: str, topics: Mapping[str, str]) -> Iterator[Any]:
    """A node for a command's own use, with its topics renamed."""
    rules = [part for ours, theirs in topics.items() for part in ("-r", f"{ours}:={theirs}")]
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        try:
            node = rclpy.create_node(name, namespace=namespace, cli_args=["--ros-args", *rules])
        except Exception as error:  # rclpy's errors for bad names share no narrower base
            raise InputError(f"not a valid namespace or topic: {error}") from error
        yield node
    finally:
        rclpy.shutdown()

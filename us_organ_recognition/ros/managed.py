"""What all our nodes share: declared parameters, a lifecycle that starts itself, a clean exit."""

from __future__ import annotations

import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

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
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from us_organ_recognition.pipeline.settings import Setting, Values
from us_organ_recognition.results import InputError

AUTOSTART = Setting(
    "autostart", True, "Configure and activate at start, without a lifecycle manager."
)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
SUCCESS = TransitionCallbackReturn.SUCCESS


class ManagedNode(LifecycleNode):
    """Subclasses read their parameters in `prepare`, and work between `start` and `stop`."""

    def __init__(self, name: str, settings: Sequence[Setting]) -> None:
        super().__init__(name)
        self.exit_status: int | None = None  # setting it ends the process
        self._settings: dict[str, Setting] = {}
        self._is_configured = self._is_active = False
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
        self.start()
        self._is_active = True
        return SUCCESS

    def on_deactivate(self, state: object) -> TransitionCallbackReturn:
        if self._is_active:
            self._is_active = False
            self.stop()
        return SUCCESS

    def on_cleanup(self, state: object) -> TransitionCallbackReturn:
        self._is_configured = False
        return SUCCESS

    def on_shutdown(self, state: object) -> TransitionCallbackReturn:
        return self.on_deactivate(state)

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
        while not signals and node.exit_status is None:
            executor.spin_once(timeout_sec=0.1)
        return node.exit_status or 0
    finally:
        node.on_deactivate(None)
        node.destroy_node()
        rclpy.shutdown()

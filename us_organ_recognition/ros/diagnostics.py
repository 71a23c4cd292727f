"""Rates, drops, latency and errors on /diagnostics."""

from __future__ import annotations

import time

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from us_organ_recognition.results import Analysis, Status
from us_organ_recognition.ros.intake import LOSS_CURE, Intake
from us_organ_recognition.ros.managed import ManagedNode


class Diagnostics:
    def __init__(self, node: ManagedNode, intake: Intake) -> None:
        self._publisher = node.own(node.create_publisher(DiagnosticArray, "/diagnostics", 10))
        self._node, self._intake = node, intake
        self._analysis = Analysis(Status.NO_INPUT)
        self._latencies: list[float] = []
        self._errors, self._last_error = 0, ""
        self._before = time.monotonic(), 0, 0, 0

    def record(self, analysis: Analysis, latency: float | None) -> None:
        self._analysis = analysis
        if analysis.status is Status.BAD_FRAME:
            self._errors, self._last_error = self._errors + 1, analysis.detail
        elif latency is not None:
            self._latencies.append(latency)

    def publish(self) -> None:
        node, intake = self._node, self._intake
        totals = time.monotonic(), intake.received, intake.lost, self._errors
        seconds, received, lost, errors = np.subtract(totals, self._before)
        latencies, self._latencies, self._before = self._latencies, [], totals
        level, message = DiagnosticStatus.OK, self._analysis.status.value
        if not self._analysis.trusted:
            level = DiagnosticStatus.ERROR
        elif lost or errors:
            level, message = DiagnosticStatus.WARN, "frames lost" if lost else "bad frames"
        if lost:
            node.get_logger().warning(
                f"{lost:.0f} of {lost + received:.0f} frames were lost in transit; {LOSS_CURE}.",
                throttle_duration_sec=10,
            )
        values = {
            "input_rate_hz": f"{received / seconds:.1f}",
            "output_rate_hz": f"{len(latencies) / seconds:.1f}",
            "latency_median_ms": f"{np.median(latencies or [0]) * 1000:.1f}",
            "latency_max_ms": f"{max(latencies, default=0) * 1000:.1f}",
            "frames_received": intake.received,
            "frames_dropped": intake.dropped,
            "frames_lost": intake.lost,
            "bad_frames": self._errors,
            "last_error": self._last_error,
        }
        report = DiagnosticArray()
        report.header.stamp = node.get_clock().now().to_msg()
        report.status = [
            DiagnosticStatus(
                level=level,
                name=f"{node.get_fully_qualified_name()}: frames",
                message=message,
                hardware_id=node.resolve_topic_name("image"),
                values=[KeyValue(key=key, value=str(value)) for key, value in values.items()],
            )
        ]
        self._publisher.publish(report)

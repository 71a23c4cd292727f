"""Steer to an organ: python examples/find_organ.py kidney /ultrasound/simulation

In the simulator this holds the run button itself. On a real cell a person must.
"""

import sys

import rclpy

from us_organ_recognition.ros.client import GuidanceClient

organ, namespace = sys.argv[1:]
rclpy.init()
client = GuidanceClient(rclpy.create_node("example", namespace=namespace))
if blockers := client.blockers(patience=60):
    sys.exit("\n".join(blockers))
result = client.find(
    organ,
    run_held=(lambda: client.status.simulated) if client.status.simulated else None,
    on_feedback=lambda status: print(status.state, status.hint),
)
print(result.reason, result.detail)
sys.exit(not result.arrived)

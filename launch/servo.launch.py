"""Guidance for MoveIt Servo on a compliant arm. Not run on hardware.

Takes guidance.launch.py's arguments too.
"""

from launch import LaunchDescription
from launch.substitutions import LaunchConfiguration

from us_organ_recognition.ros.launching import arguments, include, node


def generate_launch_description():
    return LaunchDescription(
        [
            *arguments(servo_twist=("/servo_node/delta_twist_cmds", "Servo's twist input")),
            include("guidance", controller="servo"),
            node(
                "controller_node",
                {"cell_file": str, "controller": str},
                {topic: LaunchConfiguration(topic) for topic in ("probe_pose", "servo_twist")},
            ),
        ]
    )

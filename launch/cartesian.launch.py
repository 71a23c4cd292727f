"""Guidance for cartesian_controllers' compliance controller. Not run on hardware.

Takes guidance.launch.py's arguments too.
"""

from launch import LaunchDescription
from launch.substitutions import LaunchConfiguration

from us_organ_recognition.ros.launching import arguments, include, node


def generate_launch_description():
    def theirs(topic):
        return [LaunchConfiguration("compliance_controller"), f"/{topic}"]

    return LaunchDescription(
        [
            *arguments(
                compliance_controller=("/cartesian_compliance_controller", "Its node's name"),
                probe_pose=(theirs("current_pose"), "The topic of the flange's pose"),
                wrench=(theirs("ft_sensor_wrench"), "The force sensor's topic"),
                contact_force=("", "The push along the beam, N"),
            ),
            include("guidance", controller="cartesian"),
            node(
                "controller_node",
                {"cell_file": str, "controller": str, "contact_force": float},
                {
                    "probe_pose": LaunchConfiguration("probe_pose"),
                    "target_frame": theirs("target_frame"),
                    "target_wrench": theirs("target_wrench"),
                },
            ),
        ]
    )

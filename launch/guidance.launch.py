"""Perception and guidance on a cell. Takes perception.launch.py's arguments too."""

from launch import LaunchDescription
from launch.substitutions import LaunchConfiguration

from us_organ_recognition.ros.launching import arguments, include, node

TOPICS = ("image", "probe_pose", "wrench")


def generate_launch_description():
    return LaunchDescription(
        [
            *arguments(
                cell_file=("", "From us-organ calibrate, or none; default: your own"),
                advisory=("", "true: hints only, and never a twist"),
                probe_pose=("probe_pose", "The topic of the flange's pose"),
                wrench=("wrench", "The force sensor's topic"),
            ),
            include("perception"),
            node(
                "guidance_node",
                {"cell_file": str, "advisory": bool},
                {topic: LaunchConfiguration(topic) for topic in TOPICS},
            ),
        ]
    )

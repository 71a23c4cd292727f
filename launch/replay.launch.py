"""A recording through perception and advisory guidance. Takes perception.launch.py's arguments."""

from launch import LaunchDescription
from launch.substitutions import LaunchConfiguration

from us_organ_recognition.ros.launching import arguments, include, node


def generate_launch_description():
    return LaunchDescription(
        [
            *arguments(
                path=(None, "Picture, video, DICOM file, bag or folder"),
                topic=("", "Image topic in the bag"),
                rate=("0", "Frames per second; 0: as recorded"),
                loop=("false", "Repeat without end"),
                cell_file=("none", "The cell that it was recorded on"),
            ),
            include("guidance", advisory="true"),
            node(
                "player_node",
                {"path": str, "topic": str, "rate": float, "loop": bool},
                {"image": LaunchConfiguration("image")},
                lasts=False,
            ),
        ]
    )

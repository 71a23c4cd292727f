"""A recording played through perception_node. Takes perception.launch.py's arguments too."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, Shutdown
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

TYPES = {"path": str, "topic": str, "rate": float, "loop": bool}


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("path", description="Picture, video, DICOM file, bag or folder"),
            DeclareLaunchArgument("topic", default_value="", description="Image topic in the bag"),
            DeclareLaunchArgument(
                "rate", default_value="0", description="Frames per second; 0: as recorded"
            ),
            DeclareLaunchArgument("loop", default_value="false", description="Repeat without end"),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(Path(__file__).with_name("perception.launch.py")))
            ),
            Node(
                package="us_organ_recognition",
                executable="player_node",
                namespace=LaunchConfiguration("namespace"),
                parameters=[
                    {
                        name: ParameterValue(LaunchConfiguration(name), value_type=kind)
                        for name, kind in TYPES.items()
                    }
                ],
                remappings=[("image", LaunchConfiguration("image"))],
                output="screen",
                on_exit=Shutdown(),
            ),
        ]
    )

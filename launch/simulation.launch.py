"""A simulated patient and arm under guidance. Takes guidance.launch.py's arguments too."""

from launch import LaunchDescription
from launch.actions import ExecuteProcess
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.substitutions import ExecutableInPackage

from us_organ_recognition.ros.launching import PACKAGE, arguments, include, node, shared

TYPES = {"volume": str, "seed": int, "arm": str, "phantom": bool, "without": str}


def generate_launch_description():
    return LaunchDescription(
        [
            *arguments(
                namespace=("ultrasound/simulation", "Apart from any real cell's"),
                cell_file=(shared("config", "simulated_cell.json"), "The simulated cell"),
                gallery=("none", "File of enrolled frames; keep it apart from a real scanner's"),
                tour=("true", "Find the organs one after another"),
                **dict.fromkeys(TYPES, ("", "simulator_node's parameter of this name")),
            ),
            include("guidance"),
            node("simulator_node", TYPES),
            ExecuteProcess(
                cmd=[
                    ExecutableInPackage("us-organ", PACKAGE),
                    *("demo", "--join", LaunchConfiguration("namespace")),
                ],
                output="screen",
                condition=IfCondition(LaunchConfiguration("tour")),
            ),
        ]
    )

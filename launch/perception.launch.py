"""perception_node on a live image topic, and on request the console."""

from launch import LaunchDescription
from launch.actions import SetEnvironmentVariable
from launch.conditions import IfCondition
from launch.substitutions import EnvironmentVariable, LaunchConfiguration

from us_organ_recognition.ros.launching import arguments, node, shared

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
OVERRIDES = {
    "model": ("", "Model file"),
    "gallery": ("", "File of enrolled frames, or none"),
    "scanner_profile": ("", "Scanner profile file"),
    "orientation": ("", "normal, mirrored, upside_down or rotated"),
    "seeds_file": ("", "Rectangles to segment from"),
}


def generate_launch_description():
    profile = EnvironmentVariable(PROFILE, default_value=shared("config", "fastdds.xml"))
    return LaunchDescription(
        [
            *arguments(
                namespace=("ultrasound", "Of all names"),
                image=("image", "The driver's topic"),
                params_file=(shared("config", "nodes.yaml"), "Parameters of all nodes"),
                use_sim_time=("false", "Follow /clock"),
                console=("false", "Serve the operator's page"),
                port=("", "The console's port on 127.0.0.1"),
                **OVERRIDES,
            ),
            SetEnvironmentVariable(PROFILE, profile),
            node(
                "perception_node",
                dict.fromkeys(OVERRIDES, str),
                {"image": LaunchConfiguration("image")},
            ),
            node(
                "console_node", {"port": int}, condition=IfCondition(LaunchConfiguration("console"))
            ),
        ]
    )

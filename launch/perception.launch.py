"""perception_node on a live image topic."""

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, SetEnvironmentVariable, Shutdown
from launch.substitutions import EnvironmentVariable, LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

PACKAGE = "us_organ_recognition"
PROFILE_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
FILE_ARGUMENTS = {
    "model": "Model file",
    "gallery": "File of enrolled frames, or none",
    "scanner_profile": "Scanner profile file",
    "seeds_file": "Rectangles to segment from",
}


def config(name):
    return PathJoinSubstitution([FindPackageShare(PACKAGE), "config", name])


def perception(context):
    given = {
        name: ParameterValue(LaunchConfiguration(name), value_type=str)
        for name in FILE_ARGUMENTS
        if context.launch_configurations[name]
    }
    return [
        Node(
            package=PACKAGE,
            executable="perception_node",
            namespace=LaunchConfiguration("namespace"),
            parameters=[
                LaunchConfiguration("params_file"),
                {"use_sim_time": LaunchConfiguration("use_sim_time"), **given},
            ],
            remappings=[("image", LaunchConfiguration("image"))],
            output="screen",
            on_exit=Shutdown(),
        )
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace", default_value="ultrasound", description="Of all names"
            ),
            DeclareLaunchArgument("image", default_value="image", description="The driver's topic"),
            DeclareLaunchArgument(
                "params_file", default_value=config("perception.yaml"), description="Parameter YAML"
            ),
            DeclareLaunchArgument(
                "use_sim_time", default_value="false", description="Follow /clock"
            ),
            *(
                DeclareLaunchArgument(
                    name, default_value="", description=f"{what}; overrides params_file"
                )
                for name, what in FILE_ARGUMENTS.items()
            ),
            SetEnvironmentVariable(
                PROFILE_VARIABLE,
                EnvironmentVariable(PROFILE_VARIABLE, default_value=config("fastdds.xml")),
            ),
            OpaqueFunction(function=perception),
        ]
    )

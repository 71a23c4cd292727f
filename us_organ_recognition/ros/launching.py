"""What the launch files share."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from launch.actions import (
    DeclareLaunchArgument,
    IncludeLaunchDescription,
    OpaqueFunction,
    Shutdown,
)
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

PACKAGE = "us_organ_recognition"
_REFUSED = 2  # the exit status for a bad parameter, which starting again would not mend


def shared(*parts: str) -> Any:
    return PathJoinSubstitution([FindPackageShare(PACKAGE), *parts])


def arguments(**declared: tuple[Any, str]) -> list[Any]:
    """Each is a default, or None if it is required, and a description."""
    return [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in declared.items()
    ]


def include(name: str, **given: Any) -> Any:
    source = PythonLaunchDescriptionSource(shared("launch", f"{name}.launch.py"))
    return IncludeLaunchDescription(source, launch_arguments=given.items())


def node(
    executable: str,
    types: Mapping[str, type],
    topics: Mapping[str, Any] | None = None,
    lasts: bool = True,
    condition: Any = None,
) -> Any:
    """The launch arguments in `types` override params_file, unless they are empty.

    A node that `lasts` is started again if it dies; any other ends the launch when it exits.
    """

    def on_exit(event: Any, _: Any) -> list[Any]:
        return [Shutdown()] if event.returncode == _REFUSED or not lasts else []

    def make(context: Any) -> list[Any]:
        given = {
            name: ParameterValue(LaunchConfiguration(name), value_type=kind)
            for name, kind in {"use_sim_time": bool, **types}.items()
            if context.launch_configurations[name]
        }
        return [
            Node(
                package=PACKAGE,
                executable=executable,
                namespace=LaunchConfiguration("namespace"),
                parameters=[LaunchConfiguration("params_file"), given],
                remappings=list((topics or {}).items()),
                output="screen",
                respawn=lasts,
                respawn_delay=1.0,
                on_exit=on_exit,
            )
        ]

    return OpaqueFunction(function=make, condition=condition)

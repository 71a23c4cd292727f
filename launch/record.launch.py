"""Record a scan. Nothing that commands motion is recorded, so playing the bag moves nothing."""

from launch import LaunchDescription
from launch.actions import ExecuteProcess, OpaqueFunction

from us_organ_recognition.ros.launching import arguments

INPUTS = ("image", "probe_pose", "wrench")
OTHERS = (
    "pixel_spacing", "frame_status", "organ", "neighbors", "liver_surface", "segmentation/regions",
    "guidance/status",
)  # fmt: skip


def recorder(context):
    given = context.launch_configurations
    topics = [
        topic
        if topic.startswith("/")
        else f"/{given['namespace'].strip('/')}/{topic}".replace("//", "/")
        for topic in (*(given[name] for name in INPUTS), *OTHERS)
    ]
    return [
        ExecuteProcess(cmd=["ros2", "bag", "record", "-o", given["out"], *topics], output="screen")
    ]


def generate_launch_description():
    return LaunchDescription(
        [
            *arguments(
                out=(None, "The new bag. Its frames may show the patient's name"),
                namespace=("ultrasound", "Of all names"),
                **{name: (name, "The cell's topic") for name in INPUTS},
            ),
            OpaqueFunction(function=recorder),
        ]
    )

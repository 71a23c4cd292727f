"""Simulated frames, screens and recordings for the tests."""

import json
from functools import cache

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from us_organ_recognition.cli.main import main
from us_organ_recognition.guidance.geometry import probe_pose
from us_organ_recognition.results import ORGANS
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.views import clear_view


@cache
def body():
    return Anatomy.generate(1)


@cache
def pose_over(organ):
    renderer, rng = Renderer(body(), Scanner()), np.random.default_rng(0)
    return clear_view(renderer, organ, body().organ_points(organ), rng, tries=12)


@cache
def view(organ, seconds=0.0, **scanner):
    return Renderer(body(), Scanner(**scanner)).render(pose_over(organ), seconds)


def scan(organ="kidney", seconds=0.0, **scanner):
    return view(organ, seconds, **scanner).pixels.copy()


@cache
def _clip(organ, count, **scanner):
    renderer = Renderer(body(), Scanner(**scanner))
    return [renderer.render(pose_over(organ), 0.4 + n / 30).pixels for n in range(count)]


def breathing(organ="kidney", count=30, **scanner):
    """Frames 1/30 s apart."""
    return list(_clip(organ, count, **scanner))


def region_of(organ, **options):
    return view(organ, **options).organs == ORGANS.index(organ) + 1


def over_belly(lift=-3.0, rock=0.0):
    position, inward = body().nearest_skin(np.array([0.0, 100, -20]))
    up = np.array([0, 0, 1.0])
    return Renderer(body(), Scanner()).render(
        probe_pose(position - lift * inward, inward + rock * up, up)
    )


def with_nodules(pixels, surface, height_mm, spacing_mm, rng):
    """The frame bent into arcs 8 to 16 mm wide along a surface of x, y pixels.

    The bend fades within millimetres above the surface, as nodules hardly move the wall.
    """
    rows, columns = np.indices(pixels.shape, np.float32)
    arcs = np.abs(np.sin(np.pi * columns[0] * spacing_mm / rng.uniform(8, 16) + rng.uniform(0, 3)))
    below_mm = (rows - np.interp(columns[0], *surface.T)) * spacing_mm
    reach = np.exp(-0.5 * (below_mm / np.where(below_mm < 0, 2.5, 5)) ** 2)
    lifted = rows + (arcs - arcs.mean()) * height_mm / spacing_mm * reach
    return cv2.remap(pixels, columns, lifted.astype(np.float32), cv2.INTER_CUBIC)


def rectangles_for(region, label="target"):
    """One inside a true-or-false region, and a ring of four around it, as a seeds file has them."""
    room = cv2.distanceTransform(region.view(np.uint8), cv2.DIST_C, 3)
    _, reach, _, middle = cv2.minMaxLoc(room)
    boxes = [(label, middle[0] - reach * 0.6, middle[1] - reach * 0.6, reach * 1.2, reach * 1.2)]
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    for left, top, across, down in (
        (0.3, -0.22, 0.4, 0.1),
        (0.3, 1.12, 0.4, 0.1),
        (-0.22, 0.3, 0.1, 0.4),
        (1.12, 0.3, 0.1, 0.4),
    ):
        boxes.append(
            ("background", x + left * width, y + top * height, across * width, down * height)
        )
    return [
        dict(zip(("label", "x", "y", "width", "height"), (name, *map(int, box)), strict=True))
        for name, *box in boxes
        if 1 - box[2] < box[0] - 1 < region.shape[1] - 2
        and 1 - box[3] < box[1] - 1 < region.shape[0] - 2
    ]


def dice(a, b):
    return 2 * (a & b).sum() / max(a.sum() + b.sum(), 1)


SCREEN_OFFSET = (150, 130)


def on_screen(pixels, clock="12:00:00", depth="15 cm"):
    """A scanner's 960x720 screen: banner, patient name, settings, ruler and grey bar."""
    screen = np.zeros((720, 960), np.uint8)
    x, y = SCREEN_OFFSET
    screen[y : y + pixels.shape[0], x : x + pixels.shape[1]] = pixels
    screen[:60] = 70
    cv2.putText(screen, f"DOE, JANE  1970-01-01  {clock}", (20, 40), 0, 1, 255, 2)
    for row, text in enumerate(("C5-2", "MI 1.1", "Gain 50", "DR 60", depth)):
        cv2.putText(screen, text, (10, 110 + 24 * row), 0, 0.7, 230, 2)
    screen[140:600:30, 830:842] = 255
    screen[140:400, 910:930] = np.linspace(255, 0, 260)[:, None]
    return screen


def write_bag(path, frames, kind="mcap", topics=("/probe/image",), compressed=False):
    """Frames at 30 Hz, stamped from 100 s on. A frame of None is a malformed message."""
    is_ros1 = kind == "ros1"
    store = get_typestore(Stores.ROS1_NOETIC if is_ros1 else Stores.ROS2_JAZZY)
    if is_ros1:
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[kind.upper()]
        writer, serialize = (
            rosbag2.Writer(path, version=8, storage_plugin=plugin),
            store.serialize_cdr,
        )
    name = f"sensor_msgs/msg/{'CompressedImage' if compressed else 'Image'}"
    with writer:
        connections = [writer.add_connection(topic, name, typestore=store) for topic in topics]
        for number, pixels in enumerate(frames):
            now = 100 * 10**9 + number * 10**9 // 30
            stamp = store.types["builtin_interfaces/msg/Time"](*divmod(now, 10**9))
            header = store.types["std_msgs/msg/Header"](*[number][:is_ros1], stamp, "probe")
            if compressed:
                fields = "png", cv2.imencode(".png", pixels)[1].ravel()
            elif pixels is None:
                fields = 64, 64, "mono8", 0, 64, np.zeros(5, np.uint8)
            else:
                fields = *pixels.shape, "mono8", 0, pixels.shape[1], pixels.ravel()
            for connection in connections:
                writer.write(connection, now, serialize(store.types[name](header, *fields), name))
    return path


def write_picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix.lower(), pixels)[1].tobytes())
    return path


def us_organ(capsys, *arguments):
    """Exit status, stdout's lines (parsed, with --json) and stderr."""
    status = main([str(argument) for argument in arguments])
    out, err = capsys.readouterr()
    lines = out.splitlines()
    return status, [json.loads(line) for line in lines] if "--json" in arguments else lines, err


def _yuv(grey, luma_first):
    chroma = np.full_like(grey, 90)
    return np.dstack([grey, chroma] if luma_first else [chroma, grey])


# Each gives an encoding and the array that carries a grey picture in it.
ENCODINGS = {
    **{name: (name, lambda g: g) for name in ("mono8", "8UC1")},
    **{name: (name, lambda g: np.dstack([g] * 3)) for name in ("bgr8", "rgb8", "8UC3")},
    **{
        name: (name, lambda g: np.dstack([g, g, g, g * 0 + 255]))
        for name in ("bgra8", "rgba8", "8UC4")
    },
    **{name: (name, lambda g: g * np.uint16(257)) for name in ("mono16", "16UC1")},
    **{name: (name, lambda g: _yuv(g, False)) for name in ("yuv422", "uyvy")},
    **{name: (name, lambda g: _yuv(g, True)) for name in ("yuv422_yuy2", "yuyv")},
    "10 bits": ("mono16", lambda g: g.astype(np.uint16) * 4 + 3),
    "12 bits": ("16UC1", lambda g: g.astype(np.uint16) * 16),
    "floats to 1": ("32FC1", lambda g: g / np.float32(255)),
    "floats to 255": ("32FC1", lambda g: g.astype(np.float32)),
}


def image_fields(grey, kind="mono8", padding=0, big_endian=False):
    encoding, convert = ENCODINGS[kind]
    pixels = convert(grey)
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).reshape(
        len(grey), -1
    )
    rows = np.pad(rows.view(np.uint8), ((0, 0), (0, padding)), constant_values=200)
    return {
        "height": grey.shape[0], "width": grey.shape[1], "encoding": encoding,
        "is_bigendian": int(big_endian), "step": rows.shape[1], "data": rows.tobytes(),
    }  # fmt: skip


def malformed_fields():
    """By a word that the error must hold."""
    good = image_fields(np.zeros((32, 32), np.uint8))
    return {
        "0x0": good | {"height": 0, "width": 0, "data": b""},
        "bytes": good | {"data": good["data"][:-1]},
        "step": good | {"step": 16},
        "encoding": good | {"encoding": "bayer_rggb8"},
        "NaN": good
        | {"encoding": "32FC1", "step": 128, "data": np.full(1024, np.nan, "<f4").tobytes()},
        "4096": good | {"width": 5000, "step": 5000, "data": bytes(160000)},
    }

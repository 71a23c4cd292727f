import re
import signal
import subprocess
from importlib import import_module
from pathlib import Path

import cv2
import numpy as np
import pytest
from cell import mono
from cv_bridge import CvBridge
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from scenes import breathing, dice, rectangles_for, region_of, scan, write_bag, write_picture
from sensor_msgs.msg import Image, RegionOfInterest, TimeReference

from us_organ_recognition.msg import LiverSurface, MaskClasses, Regions, SeedBox
from us_organ_recognition.ros import player
from us_organ_recognition.ros.managed import LATCHED
from us_organ_recognition.ros.tour import simulated_cell
from us_organ_recognition.srv import Enroll, SetSeeds


def test_the_papers_test_frames_are_labelled_over_dds(cell, data):
    def answers():
        """By file. The folder loops, since a busy machine may drop a frame."""
        organs, neighbors = (
            {str(m.header): m for m in cell.heard[t]} for t in ("organ", "neighbors")
        )
        return {
            Path(source.source).name: (organs[header], neighbors[header])
            for source in cell.heard["image_source"]
            if (header := str(source.header)) in organs and header in neighbors
        }

    cell.listen(TimeReference, "image_source", player.SOURCE_QOS)
    cell.start()
    cell.start("player_node", path=str(data / "paper/test"), rate=20, frame_id="probe", loop=True)
    cell.until(lambda: len(answers()) == 60, pause=0.5)
    for organ, neighbors in answers().values():
        assert organ.header.frame_id == "probe" and len(neighbors.neighbors) == 7
    assert sum(name.startswith(f"{organ.label}-") for name, (organ, _) in answers().items()) >= 59


def test_the_demo_prints_labels_and_neighbours(tmp_path):
    for organ in ("bladder", "kidney"):
        write_picture(tmp_path / f"it's: a [folder]/{organ}.png", scan(organ))
    output = subprocess.check_output(
        ["us-organ", "demo", tmp_path / "it's: a [folder]"], text=True, timeout=90
    )
    for organ, line in zip(("bladder", "kidney"), output.splitlines(), strict=True):
        assert line.startswith(f"{organ}.png: {organ} (") and f"neighbours: {organ} " in line


def test_the_player_loops_a_bag_with_its_own_headers(cell, tmp_path):
    cell.listen(Image, "image")
    cell.start("player_node", path=str(write_bag(tmp_path / "bag", breathing(count=3))), loop=True)
    cell.until(lambda: len(cell.heard["image"]) >= 7)
    assert [m.header.stamp.nanosec // 10**7 for m in cell.heard["image"][:7]] == [0, 3, 6] * 2 + [0]
    assert np.array_equal(CvBridge().imgmsg_to_cv2(cell.heard["image"][4]), breathing(count=3)[1])


def test_the_player_names_a_broken_file_and_fails_even_when_looping(cell, tmp_path):
    (tmp_path / "a.png").write_text("broken")
    assert (
        cell.start("player_node", path=str(tmp_path), loop=True, wait_for="nothing").wait(30) == 1
    )
    assert "a.png" in cell.log.read_text()


def test_the_mask_has_the_frames_size_and_latched_names(cell):
    cell.start()
    driver = cell.driver()
    cell.ask(driver, mono(scan()))
    cell.listen(MaskClasses, "organ/classes", LATCHED)
    cell.listen(Image, "organ/mask")
    names = cell.until(lambda: cell.heard["organ/classes"])[0].names
    cell.ask(driver, mono(scan("liver")), "organ/mask")
    mask = CvBridge().imgmsg_to_cv2(cell.ask(driver, mono(scan("bladder")), "organ/mask"))
    assert mask.shape == (480, 640)
    assert (mask[region_of("bladder")] == names.index("bladder") + 1).mean() > 0.7


def test_the_enroll_service_takes_live_frames_and_files(cell, tmp_path):
    cell.start(gallery=str(tmp_path / "gallery"), input_timeout=60)
    refusal = cell.call(Enroll, "enroll", label="cyst")
    assert not refusal.success and "no live frame" in refusal.message
    driver, region = cell.driver(), region_of("bladder")
    assert cell.ask(driver, mono(scan("bladder"))).label == "bladder"
    x, y, width, height = cv2.boundingRect(region.view(np.uint8))
    box = RegionOfInterest(x_offset=x, y_offset=y, width=width, height=height)
    assert list(cell.call(Enroll, "enroll", label="cyst", box=box).ids) == [1]
    answer = cell.ask(driver, mono(scan("bladder", 0.5)))
    seen = next(seen for seen in answer.in_view if seen.organ == "cyst")
    assert answer.label == "cyst" and seen.located and region[round(seen.y), round(seen.x)]
    bag = write_bag(tmp_path / "bag", breathing(count=9))
    assert (
        len(cell.call(Enroll, "enroll", label="graft", path=str(bag), start=0.1, end=0.2).ids) == 4
    )
    assert cell.ask(driver, mono(scan())).label == "graft"


def test_a_lifecycle_manager_can_run_the_node(cell):
    def change(transition):
        return cell.call(
            ChangeState, "perception_node/change_state", transition=Transition(id=transition)
        ).success

    def set_k(value):
        parameters = [Parameter("k", value=value).to_parameter_msg()]
        return cell.call(
            SetParameters, "perception_node/set_parameters", parameters=parameters
        ).results[0]

    cell.start(autostart=False)
    driver = cell.driver()
    assert "0 to 100" in set_k(500).reason or "Max: 100" in set_k(500).reason
    for k in (3, 11):
        assert set_k(k).successful
        assert change(Transition.TRANSITION_CONFIGURE) and change(Transition.TRANSITION_ACTIVATE)
        assert len(cell.ask(driver, mono(scan()), "neighbors").neighbors) == k
        assert "clean up first" in set_k(5).reason
        assert change(Transition.TRANSITION_DEACTIVATE)
        cell.until(lambda: not driver.get_subscription_count())
        assert change(Transition.TRANSITION_CLEANUP)
    (described,) = cell.call(
        DescribeParameters, "perception_node/describe_parameters", names=["k"]
    ).descriptors
    assert described.description and described.integer_range[0].to_value == 100


@pytest.mark.parametrize(
    ("parameters", "reason"),
    [
        ({"min_confidence": 2}, "min_confidence"),
        ({"k": "many"}, "type int"),
        ({"analyses": ["tarot"]}, "among recognition"),
        ({"model": "/no/model.npz"}, "No such file"),
        ({"sector": "1,2,3"}, "x,y,width,height"),
    ],
)
def test_a_bad_parameter_is_refused_with_the_reason(cell, parameters, reason):
    assert cell.start(**parameters).wait(30) == 2
    assert reason in cell.log.read_text() and "Traceback" not in cell.log.read_text()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_signals_end_busy_nodes_cleanly(cell, tmp_path, number):
    picture = write_picture(tmp_path / "a.png", scan())
    nodes = cell.start(), cell.start("player_node", path=str(picture), loop=True, rate=50)
    cell.until(lambda: cell.heard["organ"])
    for node in nodes:
        node.send_signal(number)
    assert [node.wait(30) for node in nodes] == [0, 0]
    assert "Traceback" not in cell.log.read_text()


@pytest.mark.parametrize(
    "name", ["perception", "guidance", "controller", "console", "simulator", "player"]
)
def test_the_manual_matches_the_node(name, cell):
    manual = (Path(__file__).parents[2] / "docs/nodes.md").read_text()
    section = manual.split(f"## {name}_node")[1].split("\n## ")[0]
    listed = dict(re.findall(r"^\| `(\w+)` \| (.*?) \|", section.split("| Parameter |")[1], re.M))
    settings = import_module(f"us_organ_recognition.ros.{name}").SETTINGS
    assert sorted(listed) == sorted(setting.name for setting in settings)
    for setting in settings:
        stated = listed[setting.name].strip("`")
        if type(setting.default) in (int, float):
            assert float(stated) == pytest.approx(setting.default, rel=0.01)
        elif setting.default != "" and type(setting.default) is not list:
            assert stated.lower() == str(setting.default).lower()

    needs = {
        "controller": {"cell_file": str(simulated_cell())},
        "console": {"port": 0},
        "player": {"path": __file__},
    }
    cell.start(node := f"{name}_node", **needs.get(name, {}))
    cell.call(GetState, f"{node}/get_state")
    cell.spin(0.5)
    for kind in ("publisher", "subscriber", "service"):
        for full, _ in getattr(cell.node, f"get_{kind}_names_and_types_by_node")(
            node, cell.namespace
        ):
            short = full.removeprefix(f"{cell.namespace}/").split("/_action")[0]
            is_standard = short.startswith(("/", f"{node}/"))
            assert is_standard or f"`{short}`" in (manual if name == "console" else section)


def test_a_node_can_publish_the_liver_surface_alone(cell):
    cell.listen(LiverSurface, "liver_surface")
    cell.start(analyses=["liver"])
    driver = cell.driver()
    surfaces = [cell.ask(driver, mono(p), "liver_surface") for p in breathing("liver", 7)]
    last = surfaces[-1]
    assert last.status == "ok" and len(last.x) == len(last.y) == len(last.confidence) > 50
    assert max(last.window_index) == pytest.approx(last.index_max) and last.sweep_median > 0
    absent = cell.ask(driver, mono(scan("bladder")), "liver_surface")
    assert absent.status == "no_liver" and np.isnan(absent.index_mean) and not cell.heard["organ"]


def test_seeds_start_a_segmentation_and_bad_ones_leave_it_running(cell):
    def set_seeds(boxes, **fields):
        return cell.call(SetSeeds, "set_seeds", boxes=[SeedBox(**box) for box in boxes], **fields)

    def picture(topic):
        return CvBridge().imgmsg_to_cv2(cell.ask(driver, mono(scan("bladder")), topic))

    cell.listen(Regions, "segmentation/regions")
    cell.listen(MaskClasses, "segmentation/classes", LATCHED)
    for topic in ("segmentation/mask", "segmentation/confidence"):
        cell.listen(Image, topic)
    cell.start(analyses=["segmentation"], input_timeout=60)
    driver, boxes = cell.driver(), rectangles_for(region_of("bladder"), "urine")
    assert cell.ask(driver, mono(scan("bladder")), "segmentation/regions").status == "no_seeds"
    assert set_seeds(boxes).success
    for bad, cause in (([], "not 0"), ([boxes[0], boxes[1] | {"x": 9000}], "outside")):
        refusal = set_seeds(bad)
        assert not refusal.success and cause in refusal.message
    assert dice(picture("segmentation/mask") == 1, region_of("bladder")) > 0.85
    assert picture("segmentation/confidence").min() >= 127
    assert cell.until(lambda: cell.heard["segmentation/classes"])[0].names == [
        "urine",
        "background",
    ]
    assert cell.ask(driver, mono(scan("liver")), "segmentation/regions").regions[0].lost
    assert set_seeds([], clear=True).success
    assert cell.ask(driver, mono(scan("bladder")), "segmentation/regions").status == "no_seeds"

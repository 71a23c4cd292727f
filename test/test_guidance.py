"""Closed-loop searches in the simulator."""

import json
from dataclasses import replace

import numpy as np
import pytest
from guided import on_trunk
from scenes import us_organ

from us_organ_recognition.guidance.cell import SIMULATOR_FRAME, Cell
from us_organ_recognition.guidance.guide import Guide
from us_organ_recognition.guidance.hints import advice_for
from us_organ_recognition.guidance.states import Goal, Reason, State
from us_organ_recognition.guidance.steering import Error
from us_organ_recognition.simulation.episode import Loop, cell_of, run_episode
from us_organ_recognition.simulation.scene import Scene
from us_organ_recognition.simulation.truth import Truth


@pytest.mark.parametrize("organ", ["liver", "kidney", "spleen", "gallbladder", "bladder", "bowel"])
def test_the_probe_truly_arrives(organ, recognizer):
    episode = run_episode(Scene.of("1", 0), recognizer, organ)
    assert episode.claimed and episode.verdict.reached


def test_the_command_prints_each_episode_and_plots_the_paths(tmp_path, capsys):
    plot = tmp_path / "paths.png"
    status, rows, _ = us_organ(
        capsys, "simulate", "--json", "--target", "Bladder", "--episodes", 2, "--plot", plot
    )
    assert status == 0 and plot.stat().st_size and len(rows) == 2
    assert rows[0]["probe_pose"] != rows[1]["probe_pose"] and np.shape(rows[0]["probe_pose"]) == (
        4,
        4,
    )
    assert all(row["claimed"] and row["reached"] and row["offset_mm"] < 10 for row in rows)
    json.dumps(rows, allow_nan=False)


def test_an_absent_organ_is_not_found(recognizer):
    episode = run_episode(Scene.of("1", 0, {"without": "bladder"}), recognizer, "bladder")
    assert episode.outcome.reason is Reason.NOT_FOUND and not episode.verdict.reached


def beside_the_bladder(recognizer, cell_from, shift_mm):
    """A loop whose goal has just begun, that far along the image from a centred bladder."""
    scene = Scene.of("1", 0)
    run_episode(scene, recognizer, "bladder")
    for _ in range(50):
        scene.arm.move(np.array([shift_mm, 0, 0, 0, 0, 0.0]), 0.02)
    loop = Loop(scene, recognizer, Guide(cell_from(scene)))
    loop.run(0.5)
    return loop


def is_on_target(loop, organ="bladder"):
    renderer = loop.scene.renderer
    breath = renderer.breath_mm(loop.now + loop.scene.breath_phase)
    return (
        Truth(renderer.anatomy, renderer.scanner, organ).judge(loop.scene.arm.pose, breath).reached
    )


def unplaced(_, orientation="normal"):
    return Cell(SIMULATOR_FRAME, orientation=orientation, controller_holds_contact=True)


def test_without_a_patient_frame_it_searches_near_the_start(recognizer):
    loop = beside_the_bladder(recognizer, unplaced, 30)
    loop.guide.start(Goal("bladder"), loop.now)
    loop.run(60, lambda: loop.guide.outcome)
    assert loop.guide.outcome.has_arrived and is_on_target(loop)


def test_without_poses_it_centres_an_organ_in_view(recognizer):
    loop = beside_the_bladder(recognizer, lambda s: replace(unplaced(s), pose_frame=""), 22)
    loop.guide.inputs.take_pose = lambda *_: None
    loop.run(0.3)
    assert not is_on_target(loop)
    loop.guide.start(Goal("bladder"), loop.now)
    loop.run(20, lambda: loop.guide.outcome)
    assert loop.guide.outcome.has_arrived and is_on_target(loop)


def test_a_mirrored_image_is_noticed(recognizer):
    loop = beside_the_bladder(recognizer, lambda scene: unplaced(scene, "mirrored"), 15)
    loop.guide.start(Goal("bladder"), loop.now)
    loop.run(20, lambda: loop.guide.outcome)
    assert loop.guide.outcome.reason is Reason.DIVERGING


def test_a_mirrored_image_is_noticed_while_searching_too(recognizer):
    scene = Scene.of("1000000", 1000000)
    loop = Loop(scene, recognizer, Guide(replace(cell_of(scene), orientation="mirrored")))
    loop.run(0.4)
    loop.guide.start(Goal("gallbladder"), loop.now)
    loop.run(30, lambda: loop.guide.outcome)
    assert loop.guide.outcome.reason is Reason.DIVERGING


def test_holding_follows_the_kidney_through_deep_breaths(recognizer):
    scene = Scene.of("1", 0, {"breathing": 25.0})
    loop = Loop(scene, recognizer, Guide(cell_of(scene)))
    loop.run(0.5)
    loop.guide.start(Goal("kidney", hold=True), loop.now)
    loop.run(60, lambda: loop.guide.state in (State.HOLDING, State.IDLE))
    for _ in range(10):
        loop.run(0.5)
        assert loop.guide.state is State.HOLDING and is_on_target(loop, "kidney")


def test_a_compliant_arm_arrives_and_a_stiff_one_stops_at_the_force_limit(recognizer):
    soft = run_episode(Scene.of("1", 0, {"arm": "compliant"}), recognizer, "kidney")
    assert soft.claimed and soft.verdict.reached and 4 < soft.peak_force < 15
    # On a curved belly a stiff arm either presses in or lifts off, by where it starts.
    stiff = [
        run_episode(Scene.of("1", seed, {"arm": "stiff"}), recognizer, "kidney") for seed in (0, 1)
    ]
    assert [episode.outcome.reason for episode in stiff] == [Reason.NO_CONTACT, Reason.EXCESS_FORCE]
    assert 14.5 < stiff[1].peak_force < 18


@pytest.mark.parametrize(
    ("slide", "turn", "on_body", "in_image"),
    [
        ((20, 0, 0), (0, 0, 0), "slide toward the head", "slide toward the image's right"),
        (
            (0, 0, 0),
            (0, -0.3, 0),
            "aim the beam toward the feet",
            "aim the beam toward the image's left",
        ),
        ((0, -20, 0), (0, 0, 0), "slide toward the patient's right", "slide away from you"),
        ((0, 0, 0), (0, 0, 0.2), "rotate clockwise", "rotate clockwise"),
        ((1, 0, 0), (0, 0, 0), "hold still", "hold still"),
    ],
)
def test_hints_have_the_right_signs(slide, turn, on_body, in_image):
    error = Error(np.array(slide, float), np.array(turn, float))
    assert advice_for(error, on_trunk()[:3, :3], False).hint == on_body
    assert advice_for(error, None, False).hint == in_image
    assert advice_for(error, None, True).right == -advice_for(error, None, False).right

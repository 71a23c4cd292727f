import json
from dataclasses import replace

import numpy as np
import pytest
from guided import CELL, on_trunk
from hypothesis import given
from hypothesis import strategies as st
from scenes import body
from touches import MOUNT, mount_error, probe_touches

from us_organ_recognition.guidance.calibration import fit_mount
from us_organ_recognition.guidance.cell import Cell
from us_organ_recognition.guidance.controllers import MAX_LEAD_MM, PoseTarget, flange_twist
from us_organ_recognition.guidance.geometry import moved, seen_from
from us_organ_recognition.guidance.orientation import (
    orientation_from,
    shape_is_upside_down,
    widest_sector,
)
from us_organ_recognition.guidance.skin import patient_from
from us_organ_recognition.imaging.orientations import MIRRORED, ORIENTATIONS, UPSIDE_DOWN
from us_organ_recognition.results import InputError
from us_organ_recognition.simulation.landmarks import landmarks_of
from us_organ_recognition.simulation.scene import Scene


def test_noisy_touches_give_the_face_within_2_mm_and_2_degrees():
    fits = (fit_mount(*probe_touches(np.random.default_rng(seed))) for seed in range(200))
    errors = np.array([mount_error(fit.flange_to_probe) for fit in fits])
    assert (errors < 2).all(axis=1).mean() >= 0.98


@pytest.mark.parametrize(
    ("options", "words"), [({"noise_mm": 4}, "miss one point"), ({"tilt": 0.1}, "too alike")]
)
def test_poor_touches_are_refused(options, words):
    with pytest.raises(InputError, match=words):
        fit_mount(*probe_touches(np.random.default_rng(0), **options))


def test_landmarks_give_the_patient_frame_and_mirrored_ones_are_refused():
    marks = landmarks_of(body())
    patient, trunk = patient_from(marks)
    assert np.allclose(patient[:3, :3], np.eye(3), atol=0.1) and 120 < trunk.half_width < 190
    with pytest.raises(InputError, match="mirrored"):
        patient_from(
            marks | {"left_flank": marks["right_flank"], "right_flank": marks["left_flank"]}
        )


@pytest.fixture(scope="module")
def slide():
    scene, poses, frames = Scene.of("1", 0), [], []
    for step in range(60):
        scene.arm.move(np.array([15.0 if step < 40 else -15, 0, 0, 0, 0, 0]), 0.06)
        poses.append(scene.arm.pose)
        frames.append(scene.renderer.picture(scene.arm.pose))
    return poses, frames


@pytest.mark.parametrize("name", ORIENTATIONS[1:])
def test_a_slide_tells_each_orientation(name, slide):
    down, right = (-1 if name in ways else 1 for ways in (UPSIDE_DOWN, MIRRORED))
    frames = [pixels[::down, ::right].copy() for pixels in slide[1]]
    assert (
        orientation_from(slide[0], frames, shape_is_upside_down(widest_sector(frames)))[0] == name
    )


def test_a_picture_that_does_not_follow_the_slide_is_refused(slide):
    with pytest.raises(InputError, match="followed only"):
        orientation_from(slide[0], slide[1][:1] * len(slide[0]), False)


def test_a_cell_file_comes_back_whole(tmp_path):
    cell = replace(CELL, flange_to_probe=MOUNT, patient=on_trunk(), residuals={"pivot_mm": 1.5})
    cell.save(path := tmp_path / "new" / "cell.json")
    np.testing.assert_equal(vars(Cell.load(path)), vars(cell))


@pytest.mark.parametrize(
    "change",
    [
        {"format": 2}, {"patient": np.diag([-1, 1, 1, 1]).tolist()}, {"flange_to_probe": [1, 2]},
        {"controller_holds_contact": "false"}, {"orientation": "up"}, {"pose_frame": ""},
        {"trunk": {"half_width": 0.15, "half_depth": 0.1, "length": 0.3}}, {"orientaton": "normal"},
    ],
)  # fmt: skip
def test_a_wrong_cell_file_is_refused(change, tmp_path):
    CELL.save(path := tmp_path / "cell.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match="not a usable cell file"):
        Cell.load(path)


TWISTS = st.tuples(*[st.floats(-40, 40)] * 2, st.just(0.0), *[st.floats(-0.5, 0.5)] * 3).map(
    np.array
)


@given(TWISTS)
def test_the_flange_twist_moves_the_face_as_asked(twist):
    flange, seconds = on_trunk(0.7), 1e-4
    own_axes = (flange_twist(twist, flange, MOUNT).reshape(2, 3) @ flange[:3, :3]).ravel()
    assert np.allclose(
        moved(flange, own_axes, seconds) @ MOUNT, moved(flange @ MOUNT, twist, seconds), atol=1e-6
    )


@given(TWISTS)
def test_the_pose_target_never_runs_away_from_a_stuck_arm(twist):
    flange, target = on_trunk(), PoseTarget(MOUNT)
    for _ in range(60):
        lead = seen_from(flange @ MOUNT, (target.advance(twist, flange, 0.02) @ MOUNT)[:3, 3])
        assert np.linalg.norm(lead) <= MAX_LEAD_MM + 1e-6 and abs(lead[2]) < 1e-6
    assert np.allclose(target.advance(0 * twist, flange, 0.02), flange)

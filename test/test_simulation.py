import nibabel
import numpy as np
import pytest
from scenes import body, over_belly, pose_over, region_of, scan, view

from us_organ_recognition.guidance.geometry import probe_pose
from us_organ_recognition.results import ORGANS, InputError
from us_organ_recognition.simulation.anatomy import Anatomy
from us_organ_recognition.simulation.renderer import Renderer
from us_organ_recognition.simulation.scanner import Scanner
from us_organ_recognition.simulation.tissues import Tissue


def ball(shape, centre, radius):
    return radius > np.linalg.norm(np.indices(shape).T - centre, axis=-1).T


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_generated_bodies_differ_and_have_their_organs_in_place(seed):
    anatomy = Anatomy.generate(seed)
    points = {organ: anatomy.organ_points(organ) for organ in ORGANS}
    centre = {organ: inside.mean(axis=0) for organ, inside in points.items()}
    assert centre["liver"][0] > 0 > centre["spleen"][0]
    assert centre["bladder"][2] < centre["bowel"][2] < centre["liver"][2]
    assert centre["kidney"][1] < centre["gallbladder"][1]
    assert all(anatomy.depth_at(inside).min() > 5 for inside in points.values())
    assert len(points["liver"]) != len(body().organ_points("liver"))


def test_a_seed_repeats_exactly():
    assert np.array_equal(
        Renderer(Anatomy.generate(1), Scanner()).render(pose_over("kidney")).pixels, scan()
    )


@pytest.mark.parametrize("curvature", [55.0, None])
def test_masks_agree_with_world_geometry(curvature):
    scanner, points = Scanner(curvature_mm=curvature), body().organ_points("bladder")
    position, _ = body().nearest_skin(points.mean(axis=0) + (0, 60, 10))
    pose = probe_pose(position, points.mean(axis=0) - position, np.array([1.0, 0, 0]))
    rows, columns = np.nonzero(Renderer(body(), scanner).render(pose).organs == 1)
    x, z = (np.array([columns.mean(), rows.mean()]) - scanner.face_pixel) * scanner.spacing_mm
    assert np.linalg.norm((pose @ (x, 0, z, 1))[:3] - points.mean(axis=0)) < 8


def test_fluid_is_dark_and_brightens_what_lies_behind():
    pixels, fluid = scan("bladder"), region_of("bladder")
    rows, columns = np.nonzero(fluid)
    behind = pixels[
        rows.max() : rows.max() + 30, int(columns.mean()) - 20 : int(columns.mean()) + 20
    ]
    assert (
        np.median(pixels[fluid])
        < 0.5 * scan("liver")[region_of("liver")].mean()
        < 0.5 * behind.mean()
    )


def test_bone_casts_a_shadow():
    anatomy = Anatomy.generate(1)
    anatomy.tissues[(anatomy.tissues == Tissue.WALL)] = Tissue.BONE
    assert not Renderer(anatomy, Scanner()).render(pose_over("liver")).visible[200:].any()


def test_breathing_moves_the_gallbladder_and_not_the_bladder():
    def kept(organ):
        return (region_of(organ) & region_of(organ, seconds=2.0)).sum() / region_of(organ).sum()

    assert kept("gallbladder") < 0.9 and kept("bladder") > 0.98


def test_a_lifted_probe_shows_no_organ():
    lifted = over_belly(lift=40)
    assert not lifted.coupling.any() and not lifted.visible.any() and view("liver").coupling.any()


def test_a_volume_loads_alike_in_any_orientation_and_spacing(tmp_path):
    shape = (70, 50, 40)
    labels = (5 * ball(shape, (45, 28, 20), 15) + 1 * ball(shape, (14, 20, 20), 8)).astype(np.int16)
    plain = nibabel.Nifti1Image(
        labels, nibabel.affines.from_matvec(np.diag([3.0, 3, 4]), (-90, 7, 300))
    )
    turned = plain.as_reoriented(np.array([[2, -1], [0, -1], [1, 1]]))
    for name, volume in (("plain.nii", plain), ("turned.nii.gz", turned)):
        volume.to_filename(tmp_path / name)
        anatomy = Anatomy.load(tmp_path / name)
        assert np.allclose(anatomy.organ_points("liver").mean(axis=0), (45, 91, 380), atol=2)
        assert not len(anatomy.organ_points("kidney"))
        position, inward = anatomy.nearest_skin(np.array([45.0, 200, 380]))
        frame = Renderer(anatomy, Scanner()).render(
            probe_pose(position, inward, np.array([1.0, 0, 0]))
        )
        assert (frame.organs == ORGANS.index("liver") + 1).mean() > 0.05


@pytest.mark.parametrize(
    ("value", "cause"), [(0, "no TotalSegmentator id"), (-1000, "not label ids")]
)
def test_a_volume_without_organs_is_refused(value, cause):
    with pytest.raises(InputError, match=cause):
        Anatomy.from_labels(np.full((8, 8, 8), value), np.eye(4))

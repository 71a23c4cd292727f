"""Run with ./run --training pytest test/training. Downloads EfficientNet-B0's weights."""

import keras
import numpy as np
import pytest
from scenes import dice, rectangles_for, region_of, scan, us_organ, write_picture

from us_organ_recognition.imaging.class_maps import mask_and_confidence
from us_organ_recognition.recognition.network import Network
from us_organ_recognition.recognition.recognizer import Recognizer
from us_organ_recognition.segmentation.seeds import Seeds
from us_organ_recognition.segmentation.segmenter import Segmenter
from us_organ_recognition.training import networks
from us_organ_recognition.training.cue_network import train_cue_network
from us_organ_recognition.training.export import to_onnx

NAMES = {"bladder": "balloon", "kidney": "bean", "liver": "slab"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root, rows = tmp_path_factory.mktemp("pictures"), ["file,organ,group"]
    for value, (organ, name) in enumerate(NAMES.items(), 1):
        for number in range(12):
            options = {"seconds": number / 8, "gain_db": number % 4 - 2}
            write_picture(root / f"images/{name}{number}.png", scan(organ, **options))
            write_picture(
                root / f"masks/{name}{number}.png", region_of(organ, **options) * np.uint8(value)
            )
            rows.append(f"{name}{number}.png,{name},patient{number // 2}")
    (root / "labels.csv").write_text("\n".join(rows))
    return root


def tiny_densenet(path):
    """A local preset folder, as a user without the hub would give."""
    import keras_hub

    keras_hub.models.DenseNetBackbone(stackwise_num_repeats=[1, 1], growth_rate=8).save_to_preset(
        path
    )
    return path


def test_our_recipe_learns_any_labels_and_their_places(capsys, tmp_path, folder):
    masks = [f"--mask-label={value}={name}" for value, name in enumerate(NAMES.values(), 1)]
    model = tmp_path / "m.npz"
    status, (summary,), error = us_organ(
        capsys, "train", folder, "--out", model, "--size", 96, "--epochs", 14, *masks, "--json"
    )
    assert status == 0 and "Epoch 14/14" in error and (tmp_path / "m.curves.png").exists()
    assert summary["validation_frames"] == 6 and str(folder) not in str(summary["recipe"])
    for organ, name in NAMES.items():
        result = Recognizer(model, min_confidence=0).recognize(scan(organ, 0.3))
        seen = next(seen for seen in result.in_view if seen.organ == name)
        assert result.label == name and region_of(organ)[round(seen.y), round(seen.x)]
    assert us_organ(capsys, "train", folder, "--out", model)[0] == 2


def test_the_papers_recipe_fills_the_table_pretrained_and_fine_tuned(capsys, tmp_path, folder):
    backbone, models = tiny_densenet(tmp_path / "preset"), []
    for epochs in (0, 3):
        models += ["--model", tmp_path / f"{epochs}.npz"]
        options = (
            "--recipe",
            "paper",
            "--backbone",
            backbone,
            "--epochs",
            epochs,
            "--metric",
            "canberra",
        )
        assert us_organ(capsys, "train", folder, "--out", models[-1], *options)[0] == 0
    _, (pretrained, tuned), _ = us_organ(capsys, "evaluate", folder, *models, "--json")
    assert pretrained["fc_accuracy"] is None and 0 <= tuned["fc_accuracy"] <= 1
    assert tuned["metric"] == "canberra" and tuned["accuracy"] > 0.9 and tuned["in_gallery"] == 36
    assert [row["pca"] for row in tuned["table"]] == [False, True]


@pytest.mark.parametrize("build", [networks.paper_network, networks.mapping_network])
def test_the_export_agrees_with_keras(build):
    keras.utils.set_random_seed(0)
    network = build(networks.load_backbone("efficientnet-b0"), 64, 3)
    crop = scan()[::7, ::10][:64, :64]
    expected = network(crop[None, :, :, None].astype(np.float32))
    exported = Network(to_onnx(network, list(expected)))(crop)
    for name, values in expected.items():
        assert np.linalg.norm(getattr(exported, name) - values[0]) < 0.02 * np.linalg.norm(values)


def test_missing_weights_name_the_way_out(capsys, tmp_path, folder):
    (tmp_path / "empty").mkdir()
    status, _, error = us_organ(
        capsys, "train", folder, "--backbone", tmp_path / "empty", "--out", tmp_path / "m.npz"
    )
    assert status == 2 and "could not get the weights" in error and "--backbone" in error


def test_the_cue_network_can_be_rebuilt(data, tmp_path):
    train_cue_network(data, tmp_path / "cues.onnx", steps=300)
    class_map = Segmenter(tmp_path / "cues.onnx")(
        scan("bladder"), Seeds.checked(rectangles_for(region_of("bladder")))
    )
    assert dice(mask_and_confidence(class_map, (480, 640))[0] == 1, region_of("bladder")) > 0.7

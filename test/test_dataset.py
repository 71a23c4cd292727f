import numpy as np
import pytest
from scenes import region_of, scan, write_picture

from us_organ_recognition.recognition.dataset import read_folder
from us_organ_recognition.results import InputError
from us_organ_recognition.training.default_model import split_aul, training_pictures
from us_organ_recognition.training.examples import Example, sector_example, split_by_group


def folder_of(path, *names):
    for name in names:
        write_picture(path / name, scan())
    return path


def test_labels_come_from_sub_folders_or_name_prefixes(tmp_path):
    folder_of(tmp_path, "Liver/a.png", "bowel--0056.png", "left kidney_3.JPG", "spleen (2).png")
    assert [p.labels for p in read_folder(tmp_path)] == [
        ("bowel",),
        ("left kidney",),
        ("liver",),
        ("spleen",),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "file,organ,x0,y0,x1,y1,group\na.png,kidney,0.1,0.2,0.5,0.6,p1\n",
        "\ufeffMy boxes\r\n\r\nFILE;Organ;X0;Y0;X1;Y1;Patient\r\n;;\r\n"
        "A.PNG; Kidney ;0,1;0,2;0,5;0,6;P1\r\n",
        "group\tx1\ty1\tx0\ty0\tlabel\tfile\np1\t.5\t.6\t.1\t.2\tkidney\timages\\a.png",
    ],
)
def test_tables_read_alike_however_they_were_saved(tmp_path, table):
    (folder_of(tmp_path, "images/a.png") / "boxes.csv").write_bytes(table.encode())
    (picture,) = read_folder(tmp_path)
    assert (picture.boxes, picture.group) == ([("kidney", (0.1, 0.2, 0.5, 0.6))], "p1")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b.png,kidney,0,0,1,1", "names 0"),
        ("a.png,kidney,10,10,50,50", "fractions"),
        ("a.png,kidney,0,1,0,2,0,5,0,6", "more cells"),
        ("a.png,kidney,0,0,1", "convert"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, cause):
    (folder_of(tmp_path, "a.png") / "boxes.csv").write_text(f"file,organ,x0,y0,x1,y1\n{row}")
    with pytest.raises(InputError, match=f"line 2: .*{cause}"):
        read_folder(tmp_path)


def test_a_mask_gives_the_label_and_the_region(tmp_path):
    write_picture(tmp_path / "images/1.png", scan("bladder"))
    write_picture(tmp_path / "masks/1.png", region_of("bladder").astype(np.uint8) * 7)
    example = sector_example(*read_folder(tmp_path, {7: "bladder", 8: "liver"}))
    assert example.labels == ("bladder",) and list(example.outlined) == ["bladder"]


def test_a_split_keeps_groups_whole_and_labels_in_training():
    examples = [Example(str(n), "s", f"p{n // 4}", None, ("ab"[n % 2],)) for n in range(80)]
    examples.append(Example("rare", "s", "", None, ("c",)))
    training, validation = split_by_group(examples, 0.2, seed=0)
    assert len(validation) == 16 and len(training) == 65
    assert not {e.group for e in training} & {e.group for e in validation}
    assert "rare" in {e.id for e in training}


def test_the_reserved_fifth_of_aul_is_out_of_the_model_and_has_its_gallbladders(data, recognizer):
    used, reserved = split_aul(data)
    assert not {p.id for p in reserved} & {
        *recognizer.model.ids,
        *(p.id for p in training_pictures(data)),
    }
    counts = [sum("gallbladder" in dict(p.boxes) for p in part) for part in (used, reserved)]
    assert len(reserved) == pytest.approx(len(used) / 4, abs=1)
    assert counts[1] == pytest.approx(counts[0] / 4, abs=1)

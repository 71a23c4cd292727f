"""The import rules of docs/architecture.md."""

import ast
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "us_organ_recognition"
BASE = {"results", "imaging"}
CORE = BASE | {
    "recognition",
    "liver",
    "segmentation",
    "pipeline",
    "guidance",
    "drawing",
    "simulation",
}
MAY_IMPORT = {
    "results": set(),
    "imaging": BASE,
    "recognition": BASE,
    "liver": BASE,
    "segmentation": BASE,
    "guidance": BASE,
    "drawing": BASE,
    "console": {"results", "drawing"},
    "pipeline": BASE | {"recognition", "liver", "segmentation"},
    "simulation": CORE,
    "training": CORE,
    "reports": CORE,
    "ros": CORE | {"reports", "console", "action", "msg", "srv"},
    "cli": CORE | {"reports", "training", "ros"},
}
ONLY_IN = {"rclpy": "ros", "cv_bridge": "ros", "tensorflow": "training", "keras": "training"}


def imported(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("part", MAY_IMPORT)
def test_a_part_imports_only_what_it_may(part):
    files = [*SOURCE.glob(f"{part}.py"), *SOURCE.glob(f"{part}/**/*.py")]
    assert files
    for path in files:
        for name in imported(path):
            top, *rest = name.split(".")
            assert ONLY_IN.get(top, part) == part, f"{path} imports {name}"
            assert top != SOURCE.name or rest[0] in MAY_IMPORT[part] | {part}, (
                f"{path} imports {name}"
            )

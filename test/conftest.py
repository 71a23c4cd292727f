import os
from pathlib import Path

import cv2
import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from us_organ_recognition.recognition.recognizer import Recognizer

# Idle threads spin, and starve the nodes under test. SciPy loads its own OpenBLAS later.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
threadpool_limits(1)
cv2.setNumThreads(1)
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    report_multiple_bugs=False,
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("US_ORGAN_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip(f"the public data is not at {folder}; set US_ORGAN_DATA")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_data_home(tmp_path_factory):
    """No test reads or changes the user's gallery."""
    os.environ["XDG_DATA_HOME"] = str(tmp_path_factory.mktemp("data_home"))


@pytest.fixture(scope="session")
def recognizer():
    return Recognizer()

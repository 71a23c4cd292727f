"""`pip install .` gives the library and us-organ without ROS; colcon uses CMakeLists.txt."""

from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_namespace_packages, setup

HERE = Path(__file__).parent
MANIFEST = ElementTree.parse(HERE / "package.xml")
NAME = MANIFEST.findtext("name")


def requirements(name):
    lines = (HERE / "requirements" / name).read_text().splitlines()
    return [line.split("#")[0].strip() for line in lines if line[:1].isalpha()]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    packages=[
        *find_namespace_packages(include=[f"{NAME}*"], exclude=["*__pycache__"]),
        f"{NAME}.msg",
    ],
    package_dir={f"{NAME}.msg": "msg"},
    package_data={"": ["*.msg", "*.npz", "*.json", "*.onnx", "*.html", "*.css", "*.js"]},
    install_requires=["numpy>=1.26", "opencv-python-headless>=4.6,<5", *requirements("core.in")],
    extras_require={"train": requirements("tensorflow.in")},
    entry_points={"console_scripts": [f"us-organ = {NAME}.cli.main:main"]},
)

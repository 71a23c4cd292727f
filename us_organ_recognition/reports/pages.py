"""Self-contained HTML pages."""

from __future__ import annotations

import base64
from pathlib import Path

import cv2
import jinja2

from us_organ_recognition.drawing.colours import colour_of
from us_organ_recognition.results import Array


def write_page(template: str, path: Path, **values: object) -> None:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "picture": _data_address,
        "colour": lambda organ: f"rgb{colour_of(organ)}",
        "percent": lambda share: "-" if share is None else f"{share:.2%}",
    }
    page = environment.get_template(template).render(values)
    path.write_text(page, encoding="utf-8", errors="replace")


def _data_address(picture: Array) -> str:
    return (
        "data:image/jpeg;base64,"
        + base64.b64encode(cv2.imencode(".jpg", picture)[1].tobytes()).decode()
    )

"""The JSON Schema for editors, from the same types that validate a scheme."""

import json
from typing import Any

import msgspec

from grader.planning.load import written_form
from grader.scheme.model import FORMAT

_DECIMAL = {"type": "string", "format": "decimal"}
# Editors read patterns as JavaScript does, where `\w` is only ASCII.
_WIDER = {r"[^\W\d]": r"[^\s\d!-/:-@]", r"[\w.]": r"[^\s(),]", r"[\w.-]": r"\S", r"^\w": r"^\S"}


def schema_text() -> str:
    generated = msgspec.json.schema(written_form())
    sections = {name: _as_read(section) for name, section in generated["$defs"].items()}
    top = sections.pop("Scheme")
    top["properties"]["format"]["maximum"] = FORMAT
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return json.dumps(head | top | {"title": "grader scheme", "$defs": sections}, indent=2) + "\n"


def _as_read(part: dict[str, Any]) -> dict[str, Any]:
    """Allows what the reader allows: `marks: 0.5`, `id: 1`, and one item in place of a list."""
    part = dict(part)
    for key in "items", "additionalProperties":
        if isinstance(part.get(key), dict):
            part[key] = _as_read(part[key])
    if "anyOf" in part:
        part["anyOf"] = [_as_read(option) for option in part["anyOf"]]
    if "properties" in part:
        part["properties"] = {name: _as_read(value) for name, value in part["properties"].items()}
    if _DECIMAL.items() <= part.items():
        del part["format"]
        return part | {"type": "number"}
    if "pattern" in part:
        for narrow, wide in _WIDER.items():
            part["pattern"] = part["pattern"].replace(narrow, wide)
    if part.get("type") == "string":
        return part | {"type": ["string", "number"]}
    if part.get("type") == "array" and "items" in part:
        about = {key: part.pop(key) for key in ("description", "default") if key in part}
        return about | {"anyOf": [part, part["items"]]}
    return part

"""A YAML file read against the types that it must fit, with the line of every value.

YAML's own guesses are never used: `id: 1.10` and `title: no` are text because the model says so.
"""

import re
from decimal import Decimal
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec
import yaml
from msgspec import inspect as types

from grader.core.errors import InputError, suggest
from grader.core.values.decoding import decode_text, is_in_other_code_page
from grader.scheme.locations import Key, Locations
from grader.scheme.runs import ONE_TEXT

MAX_BYTES = 1_000_000
MAX_DEPTH = 30
MAX_VALUES = 100_000

Model = TypeVar("Model")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_NUMBER = re.compile(r"[-+]?(\d{1,20}\.?\d{0,20}|\.\d{1,20})([eE][-+]?\d{1,2})?")
_SPELLING: dict[str | int, str] = {
    "seconds": "Write a number such as 5, with no unit, or a multiple such as 10x",
    "id": "Use letters, digits, `-`, `_` and `.`; put other words in `title`",
    "files": "Give each file's name with the language's extension, and no folder",
}
_QUOTE_IT = "Put quotes round text that has `: ` or ` #` in it, and indent with spaces, not tabs."
_GIVE_FILES = "Give each file as `name: text`, or as `name: {from: path}`."
_NEVER_BLANK = ("cell", "contains", "matches")
"""`cell: # Question 1` is blank to YAML, and would check something else without a word."""
_WANTED: dict[type, tuple[str, str]] = {
    types.BoolType: ("true or false", "Write `true` or `false`."),
    types.IntType: ("a whole number", "Write digits only."),
    types.FloatType: ("a number", "Write it like 2 or 0.5, with a point and no unit."),
    types.DecimalType: ("a number", "Write it like 2 or 0.5, with a point and no unit."),
    types.StrType: ("text", _QUOTE_IT),
    types.LiteralType: ("one word", _QUOTE_IT),
    types.StructType: ("a mapping", "Write one `key: value` to a line."),
    types.DictType: ("a mapping", "Write one `key: value` to a line."),
}


def read_yaml(path: Path, model: type[Model], newest_format: int) -> tuple[Model, Locations]:
    text = _read(path)
    root = _compose(text, path)
    reader = _Reader(text, Locations(path))
    reader.check_format(root, newest_format)
    data = reader.value(root, types.type_info(model), ())
    try:
        return msgspec.convert(data, model), reader.locations
    except msgspec.ValidationError as error:
        # It ends "- at `$.checks[0].id`", or "- at `key` in `$.scala.files`".
        cause, _, place = str(error).partition(" - at `")
        parts = re.findall(r"\w+", place.partition("$")[2])
        key = tuple(int(part) if part.isdigit() else part for part in parts)
        if "regex" in cause:
            cause = _SPELLING.get(key[-1], "Write one name, with no spaces or brackets")
        raise reader.locations.error(key, f"{_name(key)} is not valid", f"{cause}.") from error


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", "Check the path.", path) from error
    if len(data) > MAX_BYTES:
        cause = f"it is larger than the limit of {MAX_BYTES:,} bytes"
        raise InputError(cause, "Move long lists of cases to the support file.", path, 1)
    if is_in_other_code_page(data):
        raise InputError("it is neither Unicode nor Windows-1252", "Save it as UTF-8.", path, 1)
    # Text pasted from a web page is often indented with no-break spaces.
    indent = re.compile("^[ \xa0]*(-\xa0)?(\\w+:\xa0)?", re.MULTILINE)
    return indent.sub(lambda match: match[0].replace("\xa0", " "), decode_text(data))


def _compose(text: str, path: Path) -> yaml.Node:
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    try:
        depth = 0
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                cause = f"it is nested more than {MAX_DEPTH} deep"
                line = event.start_mark.line + 1 if event.start_mark else 1
                raise InputError(cause, "Check the brackets.", path, line)
        root: yaml.Node | None = yaml.compose(text, loader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"this is not valid YAML: {error.problem}", _QUOTE_IT, path, line
        ) from None
    except yaml.YAMLError as error:
        cause = f"this is not a text file: {str(error).splitlines()[0]}"
        raise InputError(cause, "Save it as plain text.", path, 1) from None
    if root is None:
        raise InputError("it is empty", "`grader init` drafts a scheme.", path, 1)
    return root


def _name(key: Key) -> str:
    return next((f"`{part}`" for part in reversed(key) if isinstance(part, str)), "the file")


def _options(info: types.Type) -> list[types.Type]:
    if isinstance(info, types.Metadata):
        return _options(info.type)
    if isinstance(info, types.UnionType):
        return [option for part in info.types for option in _options(part)]
    return [info]


def _is_blank(node: yaml.Node) -> bool:
    return isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null")


class _Reader:
    def __init__(self, text: str, locations: Locations) -> None:
        self.text, self.locations, self.values = text, locations, 0

    def fail(self, node: yaml.Node, cause: str, suggestion: str) -> NoReturn:
        raise InputError(cause, suggestion, self.locations.path, node.start_mark.line + 1)

    def check_format(self, root: yaml.Node, newest: int) -> None:
        """Refuses a newer format.

        It comes first, since that will have keys that are unknown here.
        """
        if not isinstance(root, yaml.MappingNode):
            return
        for name, node in root.value:
            version = node.value if name.value == "format" else None
            if isinstance(version, str) and _NUMBER.fullmatch(version) and float(version) > newest:
                cause = f"format {version} is newer than this grader, which reads format {newest}"
                self.fail(node, cause, "Upgrade grader.")

    def value(self, node: yaml.Node, info: types.Type, key: Key) -> Any:
        self.locations.lines.setdefault(key, node.start_mark.line + 1)
        self.count(node)
        options = _options(info)
        # `args: -n 3` is a command line, where `args: [-n 3]` is one argument.
        is_one_line = key[-1:] == ("args",) and isinstance(node, yaml.ScalarNode)
        # Where a number may stand for a list, as in `bugs: 5`, it is not a list of one.
        if isinstance(node, yaml.ScalarNode) and _NUMBER.fullmatch(node.value):
            is_one_line |= any(isinstance(option, types.IntType) for option in options)
        for option in options:
            if isinstance(option, types.StructType) and isinstance(node, yaml.MappingNode):
                return self.section(node, option, key)
            if isinstance(option, types.DictType) and isinstance(node, yaml.MappingNode):
                return {
                    name: self.value(item, option.value_type, (*key, name))
                    for name, (_, item) in self.entries(node).items()
                }
            if isinstance(option, types.VarTupleType) and not is_one_line:
                items = node.value if isinstance(node, yaml.SequenceNode) else [node]
                return [
                    self.value(item, option.item_type, (*key, index))
                    for index, item in enumerate(items)
                ]
        return self.scalar(node, options, key)

    def count(self, node: yaml.Node) -> None:
        self.values += 1
        if self.values > MAX_VALUES:
            self.fail(node, f"it has more than {MAX_VALUES:,} values", "Use fewer aliases.")

    def entries(self, node: yaml.Node, depth: int = 0) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        self.count(node)
        if depth > MAX_DEPTH or not isinstance(node, yaml.MappingNode):
            self.fail(node, "`<<` must name a mapping other than itself", "Check the alias.")
        merged, own = {}, dict[str, tuple[yaml.Node, yaml.Node]]()
        for name, item in node.value:
            if not isinstance(name, yaml.ScalarNode):
                self.fail(name, "a key must be a word", _QUOTE_IT)
            if name.value == "<<":
                for base in item.value[::-1] if isinstance(item, yaml.SequenceNode) else [item]:
                    merged.update(self.entries(base, depth + 1))
            elif name.value in own:
                first = own[name.value][0].start_mark.line + 1
                advice = f"Remove one of them; the first is on line {first}."
                self.fail(name, f"duplicate key `{name.value}`", advice)
            else:
                own[name.value] = name, item
        return merged | own

    def section(self, node: yaml.Node, model: types.StructType, key: Key) -> dict[str, Any]:
        fields = {field.encode_name: field for field in model.fields}
        data = {}
        for name, (name_node, item) in self.entries(node).items():
            if name not in fields:
                self.fail(name_node, f"unknown key `{name}`", suggest(name, fields))
            self.locations.lines[(*key, name)] = name_node.start_mark.line + 1
            if not _is_blank(item):
                data[name] = self.value(item, fields[name].type, (*key, name))
            elif name in _NEVER_BLANK:
                advice = "Give it one, in quotes if it starts with `#`; or remove the key."
                self.fail(name_node, f"`{name}` has no value", advice)
        for name, field in fields.items():
            if field.required and name not in data:
                about = getattr(field.type, "extra_json_schema", None) or {}
                advice = f"Add `{name}:`. {about.get('description', '')}".strip()
                self.fail(node, f"`{name}` is missing", advice.rstrip(".") + ".")
        return data

    def scalar(self, node: yaml.Node, options: list[types.Type], key: Key) -> Any:
        kinds = {type(option) for option in options}
        text = node.value
        if isinstance(node, yaml.MappingNode) and isinstance(key and key[-1], int):
            # YAML takes the list item `f({"a": 1})` for a mapping; it is the text that was meant.
            start = node.start_mark
            if len(node.value) == 1 and (end := node.value[0][1].end_mark).line == start.line:
                text = self.text[start.index : end.index]
        if isinstance(text, str):
            if types.BoolType in kinds and text.lower() in _BOOLEANS:
                return _BOOLEANS[text.lower()]
            if _NUMBER.fullmatch(text):
                number = Decimal(text)
                if types.DecimalType in kinds:
                    return number
                if types.FloatType in kinds:
                    return float(number)
                if types.IntType in kinds and number == int(number):
                    return int(number)
            if types.StrType in kinds:
                return text
            for option in options:
                if isinstance(option, types.LiteralType):
                    if text not in option.values:
                        advice = suggest(text, map(str, option.values))
                        self.fail(node, f"{_name(key)} cannot be `{text}`", advice)
                    return text
        wanted = [_WANTED[type(option)] for option in options if type(option) in _WANTED]
        found = f"`{text[:40]}`" if isinstance(text, str) else "a list or a mapping"
        cause = f"{_name(key)} must be {' or '.join(kind for kind, _ in wanted)}, not {found}"
        if key[-1:] == ("pytest",):
            self.fail(node, cause, "Use `suite` in place of `pytest`: it takes a list of files.")
        if "stdin" in key:
            self.fail(node, cause, ONE_TEXT)
        if "runs" in key and "files" in key:
            self.fail(node, cause, _GIVE_FILES)
        return self.fail(node, cause, wanted[0][1])

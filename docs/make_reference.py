"""Writes reference.md from the types that validate a scheme, and from the commands' help."""

import json
from collections.abc import Iterator
from pathlib import Path

import click

from grader.authoring.schema import schema_text
from grader.commands.cli.main import cli

PAGE = Path(__file__).with_name("reference.md")
HEAD = """\
# Reference

<!-- Run `python docs/make_reference.py` to write this page again. -->

Every key of a scheme, and every command. A scheme may have up to 1 MB, and its paths are relative
to it. For completion in an editor, run `grader schema > scheme.schema.json`, and start the scheme
with `# yaml-language-server: $schema=scheme.schema.json`.
"""


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def sections_in(schema: dict) -> Iterator[str]:
    """Names each section that a key's value may be, or may be a list of."""
    if "$ref" in schema:
        yield schema["$ref"].rpartition("/")[2]
    for inner in *schema.get("anyOf", ()), schema.get("items"), schema.get("additionalProperties"):
        if isinstance(inner, dict):
            yield from sections_in(inner)


def choices(schema: dict) -> str:
    """Lists the words that a key takes, if it takes only certain ones."""
    if "enum" in schema:
        return ": " + ", ".join(f"`{word}`" for word in schema["enum"])
    inner = *schema.get("anyOf", ()), schema.get("items", {})
    return next(filter(None, map(choices, filter(None, inner))), "")


def keys() -> Iterator[str]:
    schema = json.loads(schema_text())
    pending, titles = [("", schema)], {}
    for path, section in pending:
        yield f"\n### {f'`{path}`' if path else 'Top level'}\n\n| Key | Meaning |\n|---|---|"
        for key, value in section["properties"].items():
            required = "Required. " if key in section.get("required", ()) else ""
            words = cell(value.get("description", ""))
            for name in sections_in(value):
                if name not in titles:
                    titles[name] = f"{path}.{key}".lstrip(".")
                    pending.append((titles[name], schema["$defs"][name]))
                words = words or f"See [`{titles[name]}`](#{titles[name].replace('.', '')})"
            yield f"| `{key}` | {required}{words}{choices(value)} |"


def commands() -> Iterator[str]:
    top = click.Context(cli, info_name="grader")
    for name in cli.list_commands(top):
        command = cli.get_command(top, name)
        context = click.Context(command, top, name)
        usage = " ".join(command.collect_usage_pieces(context)).replace("[OPTIONS]", "").strip()
        yield f"\n### `{f'grader {name} {usage}'.strip()}`\n\n{cell(command.help)}"
        options = [option for option in command.params if isinstance(option, click.Option)]
        if rows := list(filter(None, (option.get_help_record(context) for option in options))):
            yield "\n| Option | Does |\n|---|---|"
            yield from (f"| `{cell(flags)}` | {cell(text)} |" for flags, text in rows)


def reference() -> str:
    return "\n".join([HEAD, "## Keys", *keys(), "\n## Commands", *commands(), ""])


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")

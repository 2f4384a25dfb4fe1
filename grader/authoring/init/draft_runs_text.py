"""A drafted check's runs and dice, as lines of YAML."""

import json
from collections.abc import Sequence

from grader.scheme.runs import Dice, RunSpec


def run_lines(runs: Sequence[RunSpec]) -> list[str]:
    lines = []
    for run in runs:
        keys = [f"args: {list_text(run.args)}"]
        if run.stdin:
            keys.append(f"stdin: {_quoted(run.stdin)}")
        if run.files:
            keys.append("files:")
            keys += [f"  {_quoted(name)}: {_quoted(str(text))}" for name, text in run.files.items()]
        lines += [f"      - {keys[0]}", *(f"        {key}" for key in keys[1:])]
    return lines


def dice_text(dice: Sequence[Dice]) -> str:
    groups = [f"{{rolls: {list_text(each.rolls)}, of: {list_text(each.of)}}}" for each in dice]
    return groups[0] if len(groups) == 1 else f"[{', '.join(groups)}]"


def list_text(texts: Sequence[str]) -> str:
    def item(text: str) -> str:
        return text if text.replace(".", "").replace("-", "").isalnum() else _quoted(text)

    return f"[{', '.join(map(item, texts))}]"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=not text.replace("\n", "").isprintable())

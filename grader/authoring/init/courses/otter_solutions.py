"""Takes the solutions out of a cell of an Otter master notebook."""

import re

_DROPPED = ("# SOLUTION NO PROMPT", "# BEGIN PROMPT", "# END PROMPT")
_SOLUTION = re.compile(r"# ?SOLUTION")
_IN_ANY_CASE = re.compile(
    r"(?:(?<=[^#\s])[ \t]*# ?solution|#+ ?(?:begin|end) solution)(?: no prompt)?[ \t#]*$",
    re.IGNORECASE,
)
"""Otter takes these only in capitals, and hands out the answer that they were meant to hide."""
_TARGET = r"[\w.]+(?:\[.*?\])*"
_ASSIGNS = re.compile(rf"\s*{_TARGET}(?:\s*,\s*{_TARGET})*,?\s*=(?!=)")
_IGNORED_BLOCK = re.compile(
    r"^[ \t]*#\s*BEGIN\s*(IGNORE|PLUGIN).*?# END \1[ \t]*$\n?", re.DOTALL | re.MULTILINE | re.I
)


def without_ignored_lines(source: str) -> str:
    lines = _IGNORED_BLOCK.sub("", source).split("\n")
    if any(re.match(r"\s*#\s*(BEGIN|END)\s*IGNORE", line, re.IGNORECASE) for line in lines):
        raise ValueError("`# BEGIN IGNORE` and `# END IGNORE` do not pair up")
    # A line that seeds is no part of the reference either, since no student's work will have it.
    return "\n".join(line for line in lines if not line.rstrip().endswith(("# IGNORE", "# SEED")))


def without_solutions(source: str) -> str:
    """Returns the code as students get it. Raises `ValueError`."""
    kept, is_inside = [], False
    for written in source.split("\n"):
        line = _IN_ANY_CASE.sub(_as_otter_spells_it, written)
        indent, words = line[: len(line) - len(line.lstrip())], line.strip()
        if words.endswith("# END SOLUTION"):
            if not is_inside:
                raise ValueError("`# END SOLUTION` has no `# BEGIN SOLUTION`")
            is_inside = False
        elif is_inside or words.endswith(_DROPPED):
            continue
        elif words.startswith("# BEGIN SOLUTION"):
            is_inside = True
            kept += [] if words.startswith("# BEGIN SOLUTION NO PROMPT") else [f"{indent}..."]
        elif _SOLUTION.search(line):
            target = _ASSIGNS.match(line)
            kept.append(f"{target[0]} ..." if target else f"{indent}...")
        else:
            kept.append(line)
    if is_inside:
        raise ValueError("`# BEGIN SOLUTION` has no `# END SOLUTION`")
    return "\n".join(kept)


def _as_otter_spells_it(marker: re.Match[str]) -> str:
    return "# " + marker[0].strip("# \t").upper()


def with_seed(source: str, variable: str, value: object) -> str:
    assignment = re.compile(rf"^([ \t]*){re.escape(variable)}\s*=(?!=).*", re.MULTILINE)
    return assignment.sub(lambda found: f"{found[1]}{variable} = {value}", source)

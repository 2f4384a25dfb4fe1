"""Catches a misspelt rule, which would forbid nothing or cost everyone the check.

The reference need not keep the rules, since an oracle may well use `sorted`. `audit` reports that.
"""

import builtins
import keyword
import re
import sys

from grader.checks.context import Context
from grader.errors import suggest
from grader.scheme.file import SchemeFile
from grader.scheme.model import NAMED_RULES, Check
from grader.scheme.yaml_file import Key

_NEARLY_A_RULE = re.compile(
    r"mutat.*|loop(s|ing)?|iterat(ion|ive)|comprehen.*|recurs.*", re.IGNORECASE
)


def check_rules(spec: Check, key: Key, source: SchemeFile, context: Context) -> None:
    error, reference = source.locations.error, context.reference
    if spec.function and not reference.locate(spec.function):
        advice = suggest(spec.function, sorted(context.plan.functions - {spec.function}))
        cause = f"the reference does not define `{spec.function}`"
        raise error((*key, "function"), cause, advice or "Correct the name.")
    for option in "forbid", "require":
        for name in getattr(spec, option):
            if name in NAMED_RULES or "." in name or reference.locate(name):
                continue
            if keyword.iskeyword(name) or _NEARLY_A_RULE.fullmatch(name):
                raise error((*key, option), f"`{name}` is not a rule", suggest(name, NAMED_RULES))
            if option == "require" and not _exists(name, context):
                cause = f"`{name}` is required, but neither Python nor the reference has it"
                raise error((*key, option), cause, "Correct the name, or use it in the reference.")


def _exists(name: str, context: Context) -> bool:
    in_python = any(hasattr(owner, name) for owner in (builtins, str, list, dict, set))
    # Any mention will do, since this only refuses a slip, and stored schemes must keep opening.
    texts = " ".join(context.reference.sources.values())
    return in_python or name in sys.stdlib_module_names or name in re.findall(r"\w+", texts)

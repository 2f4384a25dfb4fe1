"""Catches a misspelt rule, which would forbid nothing or cost everyone the check.

The reference need not keep the rules, since an oracle may well use `sorted`. `audit` reports that.
"""

import keyword
import re

from grader.checks.context import Context
from grader.core.errors import suggest
from grader.languages.registry import languages_accepted
from grader.scheme.checks import NAMED_RULES, Check
from grader.scheme.file import SchemeFile
from grader.scheme.locations import Key

_NEARLY_A_RULE = re.compile(
    r"mutat.*|loop(s|ing)?|iterat(ion|ive)|comprehen.*|recurs.*", re.IGNORECASE
)
_ADVICE = (
    "Name a built-in, a method or a module. Give a library's function in full, as in "
    "`numpy.argsort`, and install the library. Scala's names need a `scala` section."
)


def check_rules(spec: Check, key: Key, source: SchemeFile, context: Context) -> None:
    error, reference = source.locations.error, context.reference
    if spec.function and not reference.locate(spec.function):
        advice = suggest(spec.function, sorted(context.plan.functions - {spec.function}))
        cause = f"the reference does not define `{spec.function}`"
        raise error((*key, "function"), cause, advice or "Correct the name.")
    languages, assignment = languages_accepted(source.scheme), context.assignment
    for option in "forbid", "require":
        for name in getattr(spec, option):
            if name in NAMED_RULES or reference.locate(name):
                continue
            if keyword.iskeyword(name) or _NEARLY_A_RULE.fullmatch(name):
                raise error((*key, option), f"`{name}` is not a rule", suggest(name, NAMED_RULES))
            if any(language.knows_rule(name, reference, assignment) for language in languages):
                continue
            verb = "required" if option == "require" else "forbidden"
            cause = f"`{name}` is {verb}, but neither {languages[0].name} nor the reference has it"
            guesses = (
                language.closest_rule(name, reference, assignment) for language in languages[::-1]
            )
            meant = next(filter(None, guesses), None)
            raise error((*key, option), cause, f"Did you mean `{meant}`?" if meant else _ADVICE)

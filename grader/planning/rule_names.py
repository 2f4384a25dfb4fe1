"""Catches a misspelt rule, which would forbid nothing or cost everyone the check.

The reference need not keep the rules, since an oracle may well use `sorted`. `audit` reports that.
"""

import keyword
import re

from grader.checks.context import Context
from grader.core.errors import closest, suggest
from grader.languages.python.rules.known_names import KnownNames
from grader.scheme.file import SchemeFile
from grader.scheme.model import NAMED_RULES, Check
from grader.scheme.yaml_file import Key

_NEARLY_A_RULE = re.compile(
    r"mutat.*|loop(s|ing)?|iterat(ion|ive)|comprehen.*|recurs.*", re.IGNORECASE
)
_FOR_SCALA = ("var", *(f"scala.{rule}" for rule in (*NAMED_RULES, "var", "return", "while")))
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
    for option in "forbid", "require":
        for name in getattr(spec, option):
            if name in (*NAMED_RULES, *_FOR_SCALA) or reference.locate(name):
                continue
            if keyword.iskeyword(name) or _NEARLY_A_RULE.fullmatch(name):
                raise error((*key, option), f"`{name}` is not a rule", suggest(name, NAMED_RULES))
            known = _known_names(context)
            # Students may be told to write a helper that the reference only mentions.
            if name in known or (option == "require" and name in _words_of_reference(context)):
                continue
            if _may_be_scalas(name, context):
                continue
            verb = "required" if option == "require" else "forbidden"
            cause = f"`{name}` is {verb}, but neither Python nor the reference has it"
            meant = closest(name, _FOR_SCALA) if name.startswith("scala.") else None
            meant = meant or known.closest_to(name, NAMED_RULES)
            raise error((*key, option), cause, f"Did you mean `{meant}`?" if meant else _ADVICE)


def _known_names(context: Context) -> KnownNames:
    provided = {
        name: data.decode(errors="replace")
        for name, data in context.plan.provided.items()
        if name.endswith(".py")
    }
    return KnownNames({**provided, **context.reference.sources})


def _words_of_reference(context: Context) -> set[str]:
    return set(re.findall(r"\w+", " ".join(context.reference.sources.values())))


def _may_be_scalas(name: str, context: Context) -> bool:
    if "scala" not in context.plan.scheme.sections and not name.startswith(("scala.", "java.")):
        return False
    from grader.languages.scala.known_names import may_be_known

    return may_be_known(name, context.assignment)

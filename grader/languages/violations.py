"""The words for a broken rule, which are the same in every language."""

from grader.core.results.model import Place
from grader.languages.capabilities.rules import Violation
from grader.scheme.checks import NAMED_RULES, PROGRAM


def forbidden(function: str, helper: str, what: str, place: Place, rule: str) -> Violation:
    """Words a breach of `forbid`. `helper` is empty if the function itself does `what`."""
    who = f"{subject_of(function)} reaches `{helper}`, which" if helper else subject_of(function)
    banned = rule if rule in NAMED_RULES else "that"
    message = f"{who} {what} {place.where}. This task does not allow {banned}."
    return Violation(message, f"forbidden {rule} {function} {helper}", place)


def lacking(function: str, place: Place, rule: str) -> Violation:
    wanted = f"use {rule}" if rule in NAMED_RULES else f"be built on `{rule}`"
    message = f"{subject_of(function)} must {wanted}, but neither it nor its helpers do."
    return Violation(message, f"required {rule} {function}", place)


def subject_of(function: str) -> str:
    """Names what a sentence about the student's work opens with."""
    return "Your program" if function == PROGRAM else f"`{function}`"

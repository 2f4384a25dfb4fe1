"""The languages that submissions may be in."""

from grader.languages.base import Assignment, Language, Submission
from grader.languages.python.language import Python
from grader.languages.scala.language import Scala

PYTHON = Python()
LANGUAGES: tuple[Language, ...] = (PYTHON, Scala())


def language_of(submission: Submission, assignment: Assignment) -> Language:
    return max(LANGUAGES, key=lambda language: language.claim(submission, assignment))

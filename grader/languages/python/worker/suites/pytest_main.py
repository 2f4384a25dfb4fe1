"""Where a worker for pytest begins. Only a course that needs pytest pays for importing it."""

from grader.languages.python.worker.suites import plugins
from grader.languages.python.worker.suites.pytest_lazy_main import main

__all__ = ["main"]

plugins.import_plugins()

"""A script that runs pytest, and logs each phase of each test: `plain_pytest.py LOG ARGUMENTS`."""

import json
import random
import sys
from typing import Any, TextIO


class _Log:
    def __init__(self, file: TextIO) -> None:
        self._file = file

    def pytest_runtest_logreport(self, report: Any) -> None:
        is_subtest = hasattr(report, "context")
        passed = report.passed and not hasattr(report, "wasxfail")
        if not (is_subtest and report.skipped):
            print(json.dumps([report.nodeid, report.when, passed]), file=self._file, flush=True)


if __name__ == "__main__":
    import pytest

    random.seed(0)
    with open(sys.argv[1], "w", encoding="utf-8") as log:
        pytest.main(sys.argv[2:], [_Log(log)])

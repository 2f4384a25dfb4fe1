"""Has coverage.py watch the student's own modules."""

import json
import os
import runpy
import tempfile
from collections.abc import Sequence
from typing import Any

from coverage import Coverage


def rehearse() -> None:
    """Measures once in the template, so that no worker has to import coverage.py's parts."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "rehearsal.py")
        with open(path, "w") as file:
            file.write("def f(): pass\nf()\n")
        measurement = Measurement([path])
        runpy.run_path(path)
        measurement.finish()
    tempfile.tempdir = None  # Each worker has a folder of its own.


class Measurement:
    def __init__(self, modules: Sequence[str]) -> None:
        self._paths = {os.path.abspath(name): name for name in modules}
        # Neither the student's .coveragerc nor a `# pragma: no cover` has any say.
        self._coverage = Coverage(data_file=None, config_file=False, branch=True)
        self._coverage.set_option("run:include", list(self._paths))
        self._coverage.set_option("run:disable_warnings", ["no-data-collected"])
        self._coverage.clear_exclude("exclude")
        self._coverage.clear_exclude("partial")
        self._coverage.start()

    def finish(self) -> dict[str, list[dict[str, Any]]]:
        """Returns coverage.py's report on each function of each module."""
        self._coverage.stop()
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "coverage.json")
            self._coverage.json_report(list(self._paths), path, ignore_errors=True)
            with open(path, encoding="utf-8") as file:
                files = json.load(file)["files"]
        # The top level runs on import, so reaching it is no test's doing.
        return {
            self._paths[os.path.abspath(name)]: [
                {"name": function, **region}
                for function, region in report["functions"].items()
                if function
            ]
            for name, report in files.items()
        }

"""Times `grader review` in Chromium, from a key press until the new screen has been laid out.

The class is that of workload.py. A hundred are really graded, and their results are repeated
under other ids. Half of the class is marked beforehand, so the store is of a realistic size.
"""

import argparse
import os
import secrets
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import psutil
import workload
from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from grader.core.results.storage import read_results
from grader.records.adjustments.decisions import Mark, ReviewChange, Slot
from grader.records.adjustments.store import Store
from grader.records.automatic_marks import keep_automatic, read_automatic
from grader.records.final_marks import current_marks
from grader.records.output_folder import OutputFolder
from grader.records.settle import settle

GRADER = [sys.executable, "-m", "grader"]
GRADED = 100
MANUAL = """
manual:
  - id: style
    marks: 2
    rubric: [{id: clear, title: Clear, marks: 0}, {id: names, title: Poor names, marks: -1}]
"""
PRESS = """async (key) => {
  const started = performance.now();
  const drawn = new Promise((done) => document.addEventListener("screen", done, { once: true }));
  document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  await drawn;
  document.body.getBoundingClientRect();
  const request = performance.getEntriesByType("resource").findLast((e) => e.startTime >= started);
  performance.clearResourceTimings();
  return [performance.now() - started, request && request.responseStart - request.requestStart];
}"""


def write_marks(folder: Path, size: int) -> None:
    out, scheme = folder / "marks", workload.write_scheme(folder / "staff")
    scheme.write_text(scheme.read_text() + MANUAL)
    workload.write_class(folder / "class", GRADED)
    command = [*GRADER, "grade", scheme, folder / "class", "--out", out]
    subprocess.run(command, check=True, capture_output=True)
    automatic = read_automatic(out)
    graded, everyone = automatic.results.submissions, []
    for number in range(size):
        result, name = graded[number % GRADED], f"s{number:05}"
        sources = {file: f"{text}# {name}\n" for file, text in result.sources.items()}
        everyone.append(replace(result, id=name, report=f"students/{name}.html", sources=sources))
    automatic.results = replace(automatic.results, submissions=tuple(everyone))
    keep_automatic(automatic, OutputFolder(out))
    store, revision = Store(out), ""
    for number, submission in enumerate(everyone[size // 2 :], 1):
        entries = {
            Slot.of(Mark, submission.id, "style"): Mark(
                "A", submission.version, Decimal(2), ("clear",)
            )
        }
        change = ReviewChange(
            number, secrets.token_hex(8), "A", datetime.now(UTC), "", None, entries
        )
        store.append(change, revision)
        revision = change.revision
    settle(out, accept_loss=True, same=(), different=())  # Publishes the enlarged class.


def spread(milliseconds: Iterable[float]) -> str:
    twentieths = statistics.quantiles(milliseconds, n=20)
    return f"median {twentieths[9]:.0f} ms, 95th percentile {twentieths[18]:.0f} ms"


def count_marked(out: Path) -> int:
    return sum(submission.score is not None for submission in current_marks(out)[0].submissions)


def main(size: int, rounds: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        out = (keep or Path(folder)) / "marks"
        if not out.exists():
            write_marks(out.parent, size)
        marked_before = count_marked(out)
        started = time.perf_counter()
        command = [*GRADER, "review", out, "--no-browser", "--port=0"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        try:
            address = server.stdout.readline().split()[-1]
            print(f"{size} submissions; it starts in {time.perf_counter() - started:.1f} s")
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.add_init_script("localStorage.marker = 'B'")
            page.goto(address)
            page.wait_for_selector(".criterion")
            times = {"2": [], "u": []}
            cpu = -sum(psutil.Process(server.pid).cpu_times()[:2])
            for _ in range(rounds):
                for key, taken in times.items():
                    taken.append(page.evaluate(PRESS, key))
                    time.sleep(0.1)
            cpu += sum(psutil.Process(server.pid).cpu_times()[:2])
            last_key = time.perf_counter()
            while read_results(out).review_revision != Store(out).revision():
                time.sleep(0.5)
            print(f"The files caught up {time.perf_counter() - last_key:.1f} s after the last key")
        finally:
            server.terminate()
            server.wait()
        assert count_marked(out) == marked_before + rounds
    for what, taken in zip(("Saving a mark", "Moving on"), times.values(), strict=True):
        whole, answers = zip(*taken, strict=True)
        print(f"{what}: {spread(whole)}; the server's answer: {spread(filter(None, answers))}")
    print(f"The server's CPU time for each key: {1000 * cpu / rounds / 2:.0f} ms")
    print(f"Load average over the last minute: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=5000)
    parser.add_argument("--rounds", type=int, default=100)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the class, for reuse")
    main(**vars(parser.parse_args()))

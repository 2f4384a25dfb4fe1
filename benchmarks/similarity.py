"""Measures `grader similarity` on labelled data, on disguised copies, and at scale.

conplag DIR    `versions/` of github.com/Luis-ERP/code-plagarism-detector
irplag DIR     what IR-Plag-Dataset.zip of oscarkarnalim/sourcecodeplagiarismdataset unpacks to
disguised DIR  what data.zip of github.com/githubhuyang/refactory unpacks to
cost DIR N     N of those files, with compare50 beside it if that is on the PATH
"""

import ast
import csv
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

Scored = list[tuple[float, bool]]


def run(command: list[str]) -> str:
    """Runs a command, and describes what it cost."""
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command[:5]} failed")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss // 1024} MB"


def lay_out(files: dict[str, bytes], suffix: str, folder: Path) -> list[str]:
    """Writes a class, and returns the command that compares it."""
    for name, data in files.items():
        (folder / "class" / name).mkdir(parents=True)
        (folder / "class" / name / f"answer{suffix}").write_bytes(data)
    command = [sys.executable, "-m", "grader", "similarity", str(folder / "class")]
    return [*command, "--out", str(folder / "out")]


def scores(files: dict[str, bytes], suffix: str, top: int = 100_000) -> dict[frozenset[str], float]:
    with tempfile.TemporaryDirectory() as folder:
        run([*lay_out(files, suffix, Path(folder)), f"--top={top}"])
        pairs = json.loads(Path(folder, "out/similarity.json").read_bytes())["pairs"]
    return {frozenset([pair["a"], pair["b"]]): pair["score"] for pair in pairs}


def conplag(root: Path) -> None:
    by_problem = defaultdict(list)
    for row in csv.DictReader((root / "labels.csv").read_text().splitlines()):
        by_problem[row["problem"]].append(row)
    scored: Scored = []
    for rows in by_problem.values():
        folders = [root / f"version_1/{row['sub1']}_{row['sub2']}" for row in rows]
        found = scores(
            {p.stem: p.read_bytes() for folder in folders for p in folder.iterdir()}, ".java"
        )
        for row in rows:
            scored.append(
                (found.get(frozenset([row["sub1"], row["sub2"]]), 0), row["verdict"] == "1")
            )
    # In a tie the innocent pair comes first.
    ranks = [n for n, (_, y) in enumerate(sorted(scored, key=lambda s: (-s[0], s[1])), 1) if y]
    precision = sum(hits / rank for hits, rank in enumerate(ranks, 1)) / len(ranks)
    print(f"ConPlag, {len(scored)} pairs: average precision {precision:.3f}")


def irplag(root: Path) -> None:
    scored: Scored = []
    for case in sorted(root.glob("case-*")):
        paths = {"-".join(p.relative_to(case).parts[:-1]): p for p in case.rglob("*.java")}
        found = scores({name: path.read_bytes() for name, path in paths.items()}, ".java")
        for name in paths.keys() - {"original"}:
            scored.append((found.get(frozenset([name, "original"]), 0), name.startswith("plag")))
    copied, honest = ([score for score, y in scored if y == flag] for flag in (True, False))
    wins = sum((a > b) + (a == b) / 2 for a in copied for b in honest)
    print(f"IR-Plag, {len(scored)} pairs: AUC {wins / len(copied) / len(honest):.3f}")


def disguise(source: bytes, chooser: random.Random) -> bytes:
    """Renames, reformats, drops comments, reorders functions and inserts dead code."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    own = {n.arg for n in nodes if isinstance(n, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    renamed = {name: f"v{chooser.randrange(10**6)}" for name in sorted(own)}
    for node in nodes:
        if isinstance(node, ast.arg):
            node.arg = renamed[node.arg]
        elif isinstance(node, ast.Name):
            node.id = renamed.get(node.id, node.id)
        elif isinstance(node, ast.FunctionDef):
            for dead in f"spare{chooser.randrange(99)} = 0", "if False:\n  print('debug')":
                node.body.insert(chooser.randrange(len(node.body)), ast.parse(dead).body[0])
    chooser.shuffle(tree.body)
    return f"# My own work.\n{ast.unparse(tree)}".encode()


def refactory(root: Path, number: int) -> list[bytes]:
    return [path.read_bytes() for path in sorted(root.glob(f"question_{number}/code/[cw]*/*.py"))]


def disguised(root: Path) -> None:
    """Has each of 200 students answer both questions, and copies ten of them."""
    chooser = random.Random(0)
    answers = [chooser.sample(refactory(root, number), 200) for number in (1, 3)]
    classes = {"both questions": [b"\n".join(column) for column in zip(*answers, strict=True)]}
    classes |= {"question 1": answers[0], "question 3": answers[1]}
    for title, sources in classes.items():
        files = {f"s{number}": source for number, source in enumerate(sources)}
        files |= {f"copy{n}": disguise(sources[n], chooser) for n in range(10)}
        ranking = list(scores(files, ".py", top=5000))
        planted = [frozenset([f"s{n}", f"copy{n}"]) for n in range(10)]
        found = [sum(pair in ranking[:top] for pair in planted) for top in (10, 50)]
        closest = sum(next(p for p in ranking if f"copy{n}" in p) == planted[n] for n in range(10))
        print(f"{title}: of 10 copies, {closest} are closest to their source, ", end="")
        print(f"{found[0]} are in the top 10 and {found[1]} in the top 50")


def cost(root: Path, size: str) -> None:
    sources, chooser = [*refactory(root, 1), *refactory(root, 3)], random.Random(0)
    # Beyond the real files, each student has two of them.
    files = {
        f"s{n}": sources[n] if n < len(sources) else b"\n".join(chooser.sample(sources, 2))
        for n in range(int(size))
    }
    with tempfile.TemporaryDirectory() as folder:
        print(f"grader, {len(files):,} files: {run(lay_out(files, '.py', Path(folder)))}")
        if shutil.which("compare50") and len(files) <= 1000:
            students = map(str, Path(folder, "class").iterdir())
            print(f"compare50: {run(['compare50', *students, '-o', f'{folder}/theirs'])}")


if __name__ == "__main__":
    parts = {measure.__name__: measure for measure in (conplag, irplag, disguised, cost)}
    parts[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])

"""`grader similarity`, on programs that are generated for the purpose."""

import csv
import json
import math
import random
import re
import shutil
from collections import Counter
from itertools import combinations

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from grader.commands.cli.main import cli
from grader.similarity import ranking
from grader.similarity.fingerprints import fingerprints_of
from grader.similarity.passages import shared_passages
from grader.similarity.tokens import tokens_of
from helpers import ROOT, run_grader, write, write_scheme

pytestmark = pytest.mark.slow


def functions(seed, count=4):
    chooser = random.Random(seed)

    def line():
        a, b, c = (chooser.choice(["total", "item", "size"]) for _ in range(3))
        sign, other, number = *chooser.choices("+-*/%", k=2), chooser.randrange(50)
        forms = f"{a} = {b} {sign} {c} {other} {number}", f"{a} = max({b}, {c} {sign} {number})"
        return f"    {chooser.choice(forms)}\n"

    lines = ("".join(line() for _ in range(6)) for _ in range(count))
    return [
        f"def part{n}(total, item, size):\n{body}    return total\n" for n, body in enumerate(lines)
    ]


def program(seed):
    return "\n".join(functions(seed))


def disguised(seed):
    text = "# All my own work.\n" + "\n\n".join(reversed(functions(seed)))
    text = text.replace("total", "acc").replace("item", "x").replace(" = ", "=")
    text = re.sub(r"(def part(\d).*\n.*\n)", r"\1    spare\2 = 0\n    if False: print()\n", text)
    return text.replace("):\n", '):\n    """Works it out."""\n')


HONEST = {f"s{n}/lab.py": program(n) for n in range(12)}


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(files, *options, path="class", out="out", status=0):
        write(tmp_path / "class", files)
        done = CliRunner().invoke(cli, ["similarity", path, "--out", out, *options])
        assert done.exit_code == status, done.output
        if status:
            return done.output
        stored = json.loads((tmp_path / out / "similarity.json").read_bytes())
        assert stored["format"] == 1
        run.page = (tmp_path / out / "index.html").read_text("utf-8")
        return {" ".join(sorted([pair["a"], pair["b"]])): pair["score"] for pair in stored["pairs"]}

    return run


@pytest.mark.parametrize("large", [False, True])
def test_a_disguised_copy_stands_alone_at_the_top(compare, monkeypatch, large):
    if large:
        monkeypatch.setattr(ranking, "_SCORES_AT_ONCE", 40)
        monkeypatch.setattr(ranking, "MAX_RUNS", 4000)
    pairs = compare(HONEST | {"copy/lab.py": disguised(3)}, "--top", "4")
    (first, score), (_, second), *rest = pairs.items()
    assert (first, score > 0.9, second < 0.25, len(rest)) == ("copy s3", True, True, 2)
    assert "too short" not in compare.page


def test_notebooks_several_files_and_other_languages(compare):
    cells = [{"cell_type": "code", "source": code} for code in functions(1)]
    java = "class A { " + program(77).replace("\n", ";\n") + " }"
    files = {"book/lab.ipynb": json.dumps({"cells": cells, "nbformat": 4})}
    files |= {f"split/part{n}.py": code for n, code in enumerate(functions(2))}
    files |= {"j1/A.java": java, "j2/src/B.java": java.replace("total", "sum"), "j2/a.csv": "1,2"}
    assert set(compare(HONEST | files, "--top", "3")) == {"book s1", "s2 split", "j1 j2"}


def test_given_and_common_code_count_for_nothing(compare, tmp_path):
    starter = "\n".join(functions(99, count=12))
    everyone = compare({name: starter + code for name, code in HONEST.items()})
    assert max(everyone.values()) < 0.25
    few = {name: starter + code for name, code in list(HONEST.items())[:2]}
    assert compare(HONEST | few)["s0 s1"] > 0.6
    write(tmp_path, {"starter.py": starter})
    pairs = compare(few | {"idle/lab.py": starter}, "--starter", "starter.py")
    assert max(pairs.values()) < 0.25 and "idle: It has no code of its own" in compare.page


def test_team_mates_and_own_attempts_are_never_paired(compare, tmp_path):
    write(tmp_path, {"roster.csv": "id,team\ns1,Hares\nmate,Hares\ns3,Otters\nthief,Voles\n"})
    files = {"mate/lab.py": program(1), "s2 (1)/lab.py": program(2), "thief/lab.py": program(3)}
    pairs = compare(HONEST | files, "--roster", "roster.csv")
    assert [pair for pair, score in pairs.items() if score > 0.5] == ["s3 thief"]


def test_earlier_years(compare, tmp_path):
    earlier = {"old/lab.py": disguised(4), "s5/lab.py": program(5)}
    write(tmp_path / "2025", earlier | dict.fromkeys(["x/lab.py", "y/lab.py"], program(50)))
    pairs = compare(HONEST, "--against", "2025")
    assert [pair for pair, score in pairs.items() if score > 0.5] == ["2025/old s4"]


def test_a_ring_is_a_cluster_and_names_can_be_hidden(compare):
    def folder(name, number):
        return f"{name}_{number}_assignsubmission_file"

    files = {f"{folder(f'Person {n}', 100 + n)}/lab.py": program(n) for n in range(12)}
    for number, name in enumerate(["Łucja Wąs", "Ada Quill", "Bo Reed"], 7001):
        heading = f"# {name} {name.lower()}_x <script>, {number}, who@example.edu\n"
        files[f"{folder(name, number)}/{name}.py"] = heading + program(40)
    compare(files)
    assert "3 linked by pairs that stand out" in compare.page and "Ada Quill (7002)" in compare.page
    compare({}, "--anonymous")
    assert not re.search("(?i)Łucja|Wąs|Ada |quill|Reed|700[123]|who@|<script", compare.page)
    anchors = set(re.findall(r' id="([^"]+)"', compare.page))
    assert {"p1a1", "p1b1"} <= set(re.findall(r'href="#([^"]+)"', compare.page)) <= anchors


def test_a_short_task_is_called_too_short(compare):
    files = {f"s{n}.py": f"def f(n): return n + {n % 3}" for n in range(12)}
    assert max(compare(files).values()) < 0.5 and "too short" in compare.page


def test_a_marks_folder_adds_rare_wrong_answers_and_changes_no_mark(compare, tmp_path):
    starter = "\n".join(functions(99, count=12))
    checks = "- {id: a, title: Doubling, marks: 1, examples: [f(3)]}"
    scheme = write_scheme(
        tmp_path, "def f(n): return 2 * n", checks, "starter: s.py", {"s.py": starter}
    )
    answers = ["77", "70 + 7", *["0"] * 5, *["n + n"] * 5]
    files = {f"s{n}/lab.py": f"{program(n)}\ndef f(n): return {a}" for n, a in enumerate(answers)}
    files |= {
        f"t{n}/lab.py": starter + program(20 + n) + "def f(n): return n * 2" for n in range(2)
    }
    grade = "grade", scheme, write(tmp_path / "class", files), "--out", tmp_path / "marks"
    assert run_grader(*grade).returncode == 0
    kept = [tmp_path / "marks/results.json", *tmp_path.glob("marks/students/*")]
    before = [path.read_bytes() for path in kept]
    pairs = compare({}, path="marks", out="marks/similarity")
    assert next(iter(pairs)) == "s0 s1" and 0.2 <= pairs["s0 s1"] < 0.5
    assert compare.page.count("same wrong answers in “Doubling”, as nobody else does") == 1
    assert 'href="similarity/index.html"' in (tmp_path / "marks/index.html").read_text("utf-8")
    assert run_grader(*grade).returncode == 0
    assert 'href="similarity/index.html"' in (tmp_path / "marks/index.html").read_text("utf-8")
    assert [path.read_bytes() for path in kept] == before
    for out in "marks", "marks/students/pairs":
        assert "Choose another folder" in compare({}, path="marks", out=out, status=2)


def test_bad_input_is_named(compare):
    assert "fewer than two" in compare({"a/lab.py": program(1), "b/notes.txt": "Hello"}, status=2)
    assert "among the students' own files" in compare({}, out="class/out", status=2)
    assert "Check --starter" in compare({}, "--starter", "none.py", status=2)
    compare(HONEST | {"broken/work.zip": "PK"})
    assert re.search("broken: .*work.zip", compare.page)


PIECES = st.sampled_from([*"ab1(=. \n#'\"{;", "def ", "'''", "/*", "x = 0\n", "f'{"])


@given(st.lists(PIECES, max_size=60).map("".join), st.sampled_from(["a.py", "a.c", "a.scala"]))
def test_any_text_has_tokens_on_its_own_lines_and_matches_itself(source, file):
    tokens = tokens_of({file: source})
    assert all(1 <= token.line <= source.count("\n") + 2 for token in tokens)
    assert bool(fingerprints_of(tokens)) == (len(tokens) >= 5)
    whole = [(tokens, tokens)] if len(tokens) >= 8 else []
    assert shared_passages(tokens, tokens, lambda _: True, set()) == whole


@pytest.mark.parametrize("place", ["{joined}_{number}_9{number}_lab.py", "u{number}/lab.py"])
def test_no_classmates_name_is_shown_in_a_pairs_code(compare, tmp_path, place):
    names = "Ada Quill", "Bo Reed", "Cy Marsh", "Max Fenn"
    heading = "# By Ada Quill, 4100, with Cy Marsh\nclass BoReedLab: pass\n"
    files = {}
    for index, name in enumerate(names):
        joined = "".join(reversed(name.lower().split()))
        code = heading + program(40) if index in (1, 2) else program(index)
        files[place.format(joined=joined, number=4100 + index)] = code.replace("4100", "u4100")
    rows = "".join(f"u{4100 + n},{name}\n" for n, name in enumerate(names))
    write(tmp_path, {"roster.csv": "id,name\n" + rows})
    roster = ["--roster", "roster.csv"] if "/" in place else []
    compare(files, "--anonymous", "--top", "1", *roster)
    assert not re.search("Ada|Quill|Reed|Marsh", compare.page) and ">max<" in compare.page
    assert not roster or "u4100" not in compare.page


def test_files_that_tools_made_accuse_nobody(compare):
    made = "cmake-build-debug/CMakeFiles/3.2/Id.c", "env/bin/activate_this.py", "gradlew.bat"
    files = {f"s{n}/{name}": "".join(functions(99, count=12)) for n in (1, 2) for name in made}
    assert max(compare(HONEST | files).values()) < 0.25


def test_files_that_a_browser_numbered_are_different_students(compare):
    files = {f"lab ({n}).py": program(n % 11) for n in range(12)}
    assert next(iter(compare(files))) == "lab (0) lab (11)"


def test_last_years_group_of_the_same_number_is_another_group(compare, tmp_path):
    write(tmp_path / "2025", {"group3/lab.py": program(3), "group4/lab.py": program(50)})
    pairs = compare({f"group{n}/lab.py": program(n) for n in range(12)}, "--against", "2025")
    assert next(iter(pairs)) == "2025/group3 group3"


def test_a_roster_must_fit_and_a_dash_is_no_team(compare, tmp_path):
    write(tmp_path, {"own.csv": "id,team\ns1,-\ncopy,-\n", "other.csv": "id,team\nx,Hares\n"})
    pairs = compare(HONEST | {"copy/lab.py": program(1)}, "--roster", "own.csv")
    assert next(iter(pairs)) == "copy s1"
    assert "no submission belongs" in compare({}, "--roster", "other.csv", status=2)


def test_an_anonymous_report_has_its_key_outside(compare, tmp_path):
    files = {f"{name}/lab.py": program(3) for name in ("Ada Quill", "=Bo Reed")}
    pairs = compare(HONEST | files | {"Cy Marsh/marsh.docx": "x"}, "--anonymous", "--top", "3")
    for path in (tmp_path / "out").iterdir():
        assert not re.search("Quill|Reed|Marsh", path.read_text("utf-8"))
    with (tmp_path / "out-key.csv").open(encoding="utf-8-sig") as file:
        key = {row["alias"]: row for row in csv.DictReader(file)}
    assert set(pairs) == {f"Student {a} Student {b}" for a, b in ("12", "13", "23")}
    assert {key[f"Student {n}"]["id"] for n in "123"} == {"Ada Quill", "'=Bo Reed", "s3"}
    assert [row["id"] for row in key.values() if row["not compared"]] == ["Cy Marsh"]
    assert "passed on" in compare({}, "--anonymous", "--key", "out/key.csv", status=2)
    assert compare({}, "--anonymous", "--top", "3") == pairs


@pytest.mark.parametrize(
    "theirs",
    [
        {"out/similarity.json": '{"mine": 1}'},
        {"out/similarity.json": '{"format": 1, "pairs": []}', "out/index.html": "mine"},
        {"out-key.csv": "mine"},
        {"out/.grader/bundle.json": "mine"},
    ],
)
def test_only_an_earlier_report_is_replaced(compare, tmp_path, theirs):
    write(tmp_path, theirs)
    compare(HONEST, "--anonymous", status=2)
    assert {name: (tmp_path / name).read_text() for name in theirs} == theirs


def test_a_report_of_the_last_release_is_replaced(compare, tmp_path):
    shutil.copytree(ROOT / "tests/samples/release-2/marks/similarity", tmp_path / "out")
    assert len(compare(HONEST, "--top", "2")) == 2


def test_every_pair_of_a_large_class_has_the_score_that_the_manual_gives(compare, monkeypatch):
    monkeypatch.setattr(ranking, "_SCORES_AT_ONCE", 3000)
    sources = {f"s{n:03}": "\n".join(functions(n % 150, 1 + n % 3)) for n in range(170)}
    found = compare({f"{name}/lab.py": code for name, code in sources.items()}, "--top", "400")
    runs = {name: fingerprints_of(tokens_of({"a.py": code})) for name, code in sources.items()}
    counts = Counter(run for own in runs.values() for run in own)
    weights = {run: math.log(171 / max(n, 2)) / math.log(171 / 2) for run, n in counts.items()}
    own = {name: sum(map(weights.get, runs[name])) for name in runs}
    expected = {}
    for a, b in combinations(runs, 2):
        lighter, heavier = sorted([own[a], own[b]])
        shared = sum(map(weights.get, runs[a] & runs[b]))
        expected[f"{a} {b}"] = shared / (min(heavier, lighter + 300) + 15)
    assert found == pytest.approx({pair: expected[pair] for pair in found}, abs=1e-5)
    assert list(found.values()) == pytest.approx(sorted(expected.values())[::-1][:400], abs=1e-5)


def test_copies_of_a_whole_and_of_a_part_lead_a_class_of_very_mixed_sizes(compare):
    sizes = [1, 1, 1, 2, 4, 8, 16, 40, 60, 80]
    work = {f"s{n}": functions(n, sizes[n % 10]) for n in range(20)}
    work |= {"whole": work["s4"], "part": work["s9"][:10] + functions(99, 2)}
    files = {f"{name}/lab.py": "\n".join(parts) for name, parts in work.items()}
    assert sorted(compare(files, "--top", "2")) == ["part s9", "s4 whole"]


@pytest.mark.parametrize("bad", ['notes = """to do', f"data = '{'x' * 6000}'"])
def test_one_bad_cell_or_long_line_hides_no_notebook(compare, bad):
    cells = [{"cell_type": "code", "source": code} for code in (bad, *functions(3))]
    pairs = compare(HONEST | {"copy/lab.ipynb": json.dumps({"cells": cells, "nbformat": 4})})
    assert pairs["copy s3"] > 0.9


def test_the_starter_is_neither_coloured_nor_counted_as_length(compare, tmp_path):
    given, own = functions(99, count=6), "    total = size ** 7 // item % 13 - abs(total)\n"
    work = "".join(part.replace("    return", f"{own}    return", 1) for part in given[:2])
    work += "".join(given[2:])
    write(tmp_path, {"starter.py": "".join(given)})
    compare({"a/lab.py": work, "b/lab.py": work}, "--starter", "starter.py")
    coloured = re.findall(r'<div class="passage-.*', compare.page)
    assert len(coloured) == 4 and all("13" in line for line in coloured)
    assert "too short" in compare.page


def test_an_anonymous_report_leaves_the_class_pages_link_alone(compare, tmp_path):
    shutil.copytree(ROOT / "tests/samples/release-2/marks", tmp_path / "marks")
    compare({}, path="marks", out="named")
    compare({}, "--anonymous", path="marks", out="numbered")
    assert "../named/index.html" in (tmp_path / "marks/index.html").read_text("utf-8")

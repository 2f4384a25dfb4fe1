"""`check`, `similarity` and `bundle` for a scheme whose reference is not Python."""

import json
import runpy

import pytest
from click.testing import CliRunner

from grader.commands.cli.main import cli
from grader.languages import registry
from grader.languages.answer import Task
from grader.languages.reader import Reader
from grader.similarity.tokens import lexer_for
from helpers import ROOT, tool, write, zipped

MODEL = """\
use strict;
# Euclid's algorithm.
sub gcd {
    my ($left, $right) = @_;
    while ($right != 0) {
        ($left, $right) = ($right, $left % $right);  # Never grows.
    }
    return $left;
}
sub lcm {
    my ($left, $right) = @_;
    return $left == 0 ? 0 : abs($left * $right) / gcd($left, $right);
}
while (my $line = <STDIN>) {
    my ($first, $second) = split " ", $line;
    print gcd($first, $second), " ", lcm($first, $second), "\\n";
}
"""
GCD = MODEL[MODEL.index("sub gcd") : MODEL.index("sub lcm")]
STARTER = MODEL.replace(GCD, "sub gcd {\n    my ($left, $right) = @_;\n    return 1;\n}\n")
RENAMED = MODEL.replace("left", "m").replace("right", "n")
COMMENTED = "".join(f"# {line}\n" for line in GCD.splitlines())
SCHEME = """\
format: 1
title: Divisors
file: lab.pl
reference: model.pl
starter: start.pl
handout: task.md
provide: [notes.dat]
checks:
  - {id: public, marks: 2, stdin: ["4 6\\n"]}
  - {id: secret, marks: 1, hidden: true, stdin: ["98765 43210\\n"]}
"""
FILES = {
    "scheme.yaml": SCHEME.encode(),
    "model.pl": MODEL,
    "start.pl": STARTER,
    "task.md": "Write `sub gcd`, which takes two numbers. Its loop is `while ($right != 0)`.\n",
    "notes.dat": "12 18\n",
}


def grader(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)))


def score(*arguments):
    done = grader("check", *arguments, "--json")
    assert done.stdout.startswith("{"), done.output
    return json.loads(done.stdout)["score"]


@pytest.fixture
def perl(tmp_path, monkeypatch):
    tool("perl")
    language = runpy.run_path(str(ROOT / "docs/examples/language/perl.py"))["Perl"]()
    monkeypatch.setattr(registry, "LANGUAGES", (*registry.LANGUAGES, language))
    return write(tmp_path / "staff", FILES) / "scheme.yaml"


@pytest.mark.parametrize(
    ("text", "is_copy"),
    [
        (MODEL, True),
        (GCD, True),
        (RENAMED, True),
        (COMMENTED, True),
        (" ".join(GCD.replace("# Never grows.", "").split()), True),
        (f"Like this:\n\n```perl\n{GCD.replace('return', 'warn 1; return')}```\n", True),
        (STARTER, False),
        (FILES["task.md"], False),
        ("sub twice {\n    my ($left, $right) = @_;\n    return 2 * $left;\n}\n", False),
        ("", False),
    ],
    ids="whole part renamed commented one-line edited given prose other empty".split(),
)
def test_an_answer_is_recognised_by_its_tokens(text, is_copy):
    answer = Reader("perl").answer("model.pl", MODEL, Task(set(), True, [STARTER]))
    assert bool(answer.copied_in(text, text.encode())) == is_copy


def test_a_short_function_is_a_secret_if_it_is_marked_but_its_heading_is_not():
    heading = "def joined(xs: List[Int], ys: List[Int]): List[Int] ="
    model = f"object Lab {{\n  {heading} xs ++ ys\n  val limit = 3\n}}\n"
    answer = Reader("scala").answer("model.scala", model, Task({"joined"}, False, [""]))
    assert answer.copied_in(f"{heading} xs ++ ys", b"")
    assert not answer.copied_in(f"Write `{heading} ???`.", b"")


@pytest.mark.slow
def test_check_finds_the_work_and_marks_it(perl, tmp_path, monkeypatch):
    home = write(tmp_path / "home", {"week1/lab.pl": RENAMED, "notes.py": "print(1)"})
    assert score(perl, home / "week1/lab.pl") == score(perl, home) == 3
    monkeypatch.chdir(home)
    assert score(perl) == 3


@pytest.mark.slow
def test_a_bundle_checks_the_work_and_holds_no_secret(perl, tmp_path):
    out = tmp_path / "bundle"
    done = grader("bundle", perl, "--out", out)
    assert done.exit_code == 0, done.output
    shipped = b"".join(path.read_bytes() for path in out.rglob("*") if path.is_file())
    assert b"$left % $right" not in shipped
    assert b"98765" not in (out / ".grader/bundle.json").read_bytes()
    assert "for Perl" in (out / "README.md").read_text()
    assert score(out, out) == 0
    (out / "lab.pl").write_text(RENAMED)
    assert score(out, out) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"start.pl": RENAMED}, "near copy, in lab.pl"),
        ({"start.pl": STARTER + COMMENTED}, "the comments or text of lab.pl"),
        ({"task.md": GCD.replace("left", "a")}, "near copy, in handout.md"),
        ({"notes.dat": zipped({"old/lab.pl": RENAMED})}, "notes.dat > old/lab.pl"),
        ({"notes.dat": zipped({"Lab.class": b"\xca\xfe\xba\xbe\0\0"})}, "compiled code"),
    ],
)
def test_a_bundle_that_may_hold_the_answer_is_refused(perl, tmp_path, files, words):
    write(perl.parent, files)
    done = grader("bundle", perl, "--out", tmp_path / "bundle")
    assert (done.exit_code, words in done.stderr) == (2, True), done.output
    assert not (tmp_path / "bundle").exists()


@pytest.mark.slow
def test_similarity_finds_a_renamed_copy(perl, tmp_path):
    works = {f"s{n}/lab.pl": f"print {' + '.join(['1'] * n)};\n" for n in range(1, 7)}
    works |= {"ann/lab.pl": MODEL, "bob/lab.pl": RENAMED}
    done = grader("similarity", write(tmp_path / "class", works), "--out", tmp_path / "out")
    assert done.exit_code == 0, done.output
    pairs = json.loads((tmp_path / "out/similarity.json").read_text())["pairs"]
    assert (pairs[0]["a"], pairs[0]["b"]) == ("ann", "bob")
    assert lexer_for("lab.pl").name == "Perl"

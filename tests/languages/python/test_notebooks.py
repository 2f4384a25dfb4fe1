"""Notebooks behave as they do in Jupyter, and feedback names the cell."""

import ast
import json
import os
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient

from grader.authoring.bundle.writing import prove_bundle
from grader.authoring.init.notebook_task import steps_of
from grader.authoring.init.redaction import Secrets
from grader.authoring.init.starter import starter_notebook
from grader.core.errors import InputError
from grader.core.notebook_file import find_cell, read_cells
from grader.languages.python.notebooks.script import script_of
from grader.planning.load import load_scheme
from helpers import Course, write

pytestmark = pytest.mark.slow


def notebook(*cells):
    """A cell is its code, Markdown if it starts with `## `, or code and a tag."""

    def stored(cell):
        source, *tags = [cell] if isinstance(cell, str) else cell
        kind = "markdown" if source.startswith("## ") else "code"
        return {"cell_type": kind, "metadata": {"tags": tags}, "source": source, "outputs": []}

    return json.dumps({"cells": list(map(stored, cells)), "metadata": {}, "nbformat": 4}).encode()


@pytest.fixture
def lab(tmp_path, sandbox):
    """Makes a course whose reference and expected file are notebooks."""

    def make(cells, *checks, files=None, top=""):
        head = f"format: 1\ntitle: Lab\nfile: lab.ipynb\nreference: model.ipynb\n{top}\nchecks:\n"
        lines = [f"  - {{id: c{n}, marks: 1, {check}}}\n" for n, check in enumerate(checks)]
        given = {"model.ipynb": notebook(*cells), "scheme.yaml": head + "".join(lines)}
        return Course(write(tmp_path, given | (files or {})) / "scheme.yaml", sandbox)

    return make


AS_IN_JUPYTER = {
    "display": ["answer = 0\nfor n in range(4):\n    display(n)\n    answer += n"],
    "time": ["%time a = 1\nb = %time a + 1\nif b:\n    %time answer = [a, b]"],
    "timed cell": ["\n%%time\n%time a = 2\nanswer = a * 3"],
    "capture kept": ["%%capture out\nprint(1)\n!echo 2", "answer = out.stdout.split()"],
    "run among the variables": [
        "%%writefile steps.py\ndef scaled(x):\n    return factor * x",
        "factor = 2",
        "%run -i steps.py",
        "answer = scaled(3)",
    ],
    "run twice": [
        "%%writefile more.py\nanswer += 1",
        "answer = 0\n%run -i more.py\n%run -i more.py",
    ],
    "run with arguments": ["%%writefile a.py\nimport sys\nanswer = sys.argv[1:]", "%run a.py 1 b"],
    "commands": [
        "word = 'hi'\n!mkdir d && echo {word} $word > d/x.txt",
        "lines = !cat d/x.txt | tr a-z A-Z\nanswer = list(lines)",
    ],
    "bash": ["%%bash\necho 3 > n.txt", "answer = open('n.txt').read()"],
    "timed result": ["t = %timeit -o -q -n2 -r3 pass", "answer = [t.loops, t.repeat]"],
    "own magic": [
        "from IPython.core.magic import register_line_magic\n"
        "@register_line_magic\ndef twice(line): return line * 2",
        "answer = %twice ab",
    ],
    "extensions": [
        "%load_ext autoreload\n%autoreload 2\n%config Completer.greedy=True\nanswer = 1"
    ],
    "imported shell": [
        "from IPython import get_ipython\nget_ipython().run_line_magic('env', 'A=1')",
        "import os\nanswer = os.environ['A']",
    ],
    "task": [
        "import asyncio\njob = asyncio.create_task(asyncio.sleep(0, 3))",
        "answer = 2 * await job",
    ],
    "source": [
        "def add(a):\n    return a",
        "import inspect\nanswer = inspect.getsource(add).split()",
    ],
    "earlier results": ["2 + 3", "2 * 3", "answer = [__, _]"],
    "timeit keeps nothing": [
        "answer = 1",
        "%%timeit -n1 -r1\nanswer = 2",
        "%timeit -n1 answer = 3",
    ],
    "capture": ["%%capture\nprint(1)\nanswer = 'kept'"],
    "prun": ["%prun -q -s time answer = 5"],
    "writefile": [
        "%%writefile util.py\ndef up(n):\n    return n + 1",
        "%%writefile -a util.py\nSTEP = 3",
        "import util\nanswer = [util.up(util.STEP), 'up' in globals()]",
    ],
    "its own name": ["%%writefile lab.py\nX = 4", "from lab import X as answer"],
    "data file": ["%%writefile 'a b.csv'\nx,y\n%1,!2", "answer = open('a b.csv').read()"],
    "run": ["%%writefile tools.py\nanswer = 8", "%run tools.py"],
    "folders": [
        "%mkdir out\n%cd out",
        "%%writefile x.txt\nhi",
        "%cd ..",
        "answer = open('out/x.txt').read()",
    ],
    "env": ["%env LAB=3", "import os\nanswer = os.environ['LAB']"],
    "looks like magic": [
        "%precision 3\nanswer = (7\n% 4, 1\n!= 2, '''\n%time x\n!ls\nwhy?\n''')",
        "time = 2\nls = [time \\\n  % 2]\nanswer += (ls,)",
    ],
    "continued": ["%time answer = \\\n   1 + \\\n   2\nanswer += 1"],
    "indented and prompted": ["   a = 1\n   b = 2", ">>> answer = a + b"],
    "main": ["answer = 0\nif __name__ == '__main__':\n    answer = __name__"],
    "await": ["import asyncio\nanswer = await asyncio.sleep(0, 9)"],
    "last result": ["n = 2\nn * 3", "n + 1\nprint(n)", "[_, n]", "answer = _"],
    "its own underscore": ["for _ in 'ab': pass", "len('abc')", "answer = _"],
    "a built-in's name": ["sum = sum([1, 2])\nanswer = sum"],
    "a failed change": ["answer = {'a': 1}", "answer['b'] = 1 / 0"],
    "open quote": ["x = '''", "def f():\n    '''Doc.'''\n    return 2", "answer = f()"],
    "other languages": ["answer = 1", "%%html\nanswer = 2", "%%markdown\n# answer", "pwd"],
}


@pytest.fixture(scope="module")
def in_a_kernel(tmp_path_factory):
    """Runs each notebook in one real kernel, in a folder of its own."""
    folder, sources = tmp_path_factory.mktemp("kernel"), []
    for number, cells in enumerate(AS_IN_JUPYTER.values()):
        (folder / str(number)).mkdir()
        sources += [f"%reset -f\n%cd {folder / str(number)}", *cells, "print(repr(answer))  # Ours"]
    whole = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
    NotebookClient(whole, allow_errors=True).execute(env=os.environ | {"IPYTHONDIR": str(folder)})
    printed = [cell.outputs[0].text for cell in whole.cells if cell.source.endswith("# Ours")]
    return dict(zip(AS_IN_JUPYTER, printed, strict=True))


@pytest.mark.parametrize("name", AS_IN_JUPYTER)
def test_a_variable_ends_as_it_does_in_a_real_kernel(name, in_a_kernel, lab):
    course = lab([f"answer = {in_a_kernel[name]}"], "examples: [answer], strict_types: true")
    result = course.mark(notebook(*AS_IN_JUPYTER[name]))
    assert result.score == 1, result.checks[0].message
    assert bool(result.repairs) == (name in ("a failed change", "open quote"))


@pytest.mark.parametrize("name", AS_IN_JUPYTER)
def test_every_line_stays_where_it_was(name):
    for span in script_of(notebook(*AS_IN_JUPYTER[name]).decode()).spans:
        assert span.last_line - span.first_line == span.cell.source.count("\n")


def test_one_failed_load_is_one_repair(lab):
    cells = "rows = list(open('a.csv'))", "n = len(rows)\nprint(n)", "print(m)\nanswer = n"
    result = lab(["answer = 1"], "examples: [answer]").mark(notebook(*cells))
    assert [(repair.error_type, repair.place.cell) for repair in result.repairs] == [
        ("FileNotFoundError", 1),
        ("NameError", 3),
    ]
    assert (result.score, len(result.flags)) == (0, 2)


def test_ipython_is_imported_only_for_a_cell_that_needs_it():
    script = (
        "import sys, grader.commands.cli.subcommands.grade\n"
        "from grader.languages.python.notebooks.magics import translate\n"
        "translate('x = (7\\n% 4)'); print(sorted({'IPython', 'numpy', 'pandas'} & {*sys.modules}))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"


def test_plots_need_no_screen_and_each_cell_has_its_own(lab):
    cells = [
        "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);",
        "plt.plot([3])\nanswer = len(plt.gca().lines)\nplt.savefig('a.png')\nplt.show()"
        "\nplt.plot([4])\nanswer += len(plt.gca().lines)",
    ]
    assert lab(cells, "examples: [answer == 2]").mark(notebook(*cells)).score == 1


@pytest.mark.parametrize(
    ("name", "number"),
    [
        ("mean", 3),
        ("Question 1", 3),
        ("question  10", 5),
        ("Part B", 9),
        ("Step 2", 7),
        ("Step 4", 9),
        ("Quest", None),
        ("Step 3", None),
    ],
)
def test_a_cell_is_named_by_its_tag_comment_or_heading(name, number):
    cells = ["## Question 1: means", "1", ("2", "mean"), "## Question 10", "3"]
    cells += ["## Part B", "# Step 2\n4", "# Step 2, again\n# Step 3", "#@title Step 4"]
    found = find_cell(read_cells(notebook(*cells).decode()), name)
    assert (found and found.number) == number


REUSED = [("answer = [42]", "q1"), "answer.append(1)\ndef f(): return 1"]


def test_a_variable_is_checked_where_its_cell_leaves_it(lab):
    test = "def test_it(submission):\n    assert submission.answer == [42]\n"
    checks = "examples: [answer], cell: q1", "examples: [answer]", "pytest: t.py, cell: q1"
    course = lab(REUSED, *checks, files={"t.py": test})

    def scores(*cells):
        return [check.score for check in course.mark(notebook(*cells)).checks]

    assert scores(*REUSED) == [1, 1, 1]
    assert scores("# q1\nanswer = [42]", "answer = None") == [1, 0, 1]
    assert scores(("answer = [0]", "q1"), "answer = [42, 1]") == [0, 1, 0]
    late = course.check(notebook(("pass", "q1"), "answer = [42]"))
    assert "no variable called `answer` by the end of the cell `q1`" in late.message
    untagged = course.check(notebook("answer = [42]", "answer = 0"))
    assert "no cell called `q1`" in untagged.failure.summary
    assert "no cell called `q1`" in untagged.flags[0]
    assert course.check({"lab.py": "answer = [42]"}).status == "passed"


@pytest.mark.parametrize(
    ("cells", "said", "place"),
    [
        (["## Sum", "x = 1\n\ntotal = 5"], "does not have the right value", (2, 3)),
        (["total = ..."], "has not been worked out yet", (1, 1)),
        (["total = print(6)"], "`total` is None", (1, 1)),
        (["total = int(input())"], "waits for input", (1, 1)),
        (["d = {}\nd['a'] = 1 / 0\ntotal = d['a']"], "ZeroDivisionError in cell 1", (1, 2)),
        (["x = 1", "total = (6"], "the code in cell 2, line 1 did not get that far", (2, 1)),
        (["%%writefile /nowhere/m.py\ny = 1", "total = 5"], "not have the right value", (2, 1)),
        (["total = '6'"], "is a string, not a whole number", (1, 1)),
        (["x = 1", "totl = 6"], "Did you mean to give that name to `totl`?", (2, 1)),
        (
            ["## Sum", "\n%%time\nrows = {}['a']", "total = sum(rows)"],
            "never set, because of the KeyError in cell 2, line 3",
            (2, 3),
        ),
        (
            ["%%writefile m.py\ndef f():\n    return 1 / 0", "import m\ntotal = m.f()"],
            "ZeroDivisionError in cell 1, line 3",
            (1, 3),
        ),
    ],
)
def test_feedback_on_a_variable_names_the_cell_and_its_line(lab, cells, said, place):
    check = lab(["total = 6"], "examples: [total]").check(notebook(*cells))
    assert said in check.failure.summary
    assert (check.score, check.place.cell, check.place.cell_line) == (0, *place)


def test_a_statement_that_ran_out_of_memory_does_not_keep_it(lab):
    course = lab(
        ["def f(): return len(bytes(60 << 20))"], 'examples: ["f()"], limits: {memory_mb: 128}'
    )
    greedy = "def g(kept):\n    for _ in range(99): kept.append(bytes(9 << 20))\nx = g([])"
    assert course.mark(notebook(greedy, "def f(): return len(bytes(60 << 20))")).score == 1


def test_follow_through_keeps_the_cells(lab):
    cells = ["def f(): return 2", ("display(0)\nx = f() * 3", "q"), "x = 0"]
    course = lab(cells, "examples: [x], cell: q, follow_through: [f]")
    assert course.check(notebook("def f(): return 1", *cells[1:])).followed_through == ("f",)
    assert course.mark(notebook("def f(): return 1", ("x = f() * 4", "q"), "x = 6")).score == 0


def test_errors_rules_and_repairs_name_the_cell(lab):
    suite = "from lab import f\ndef test_f():\n    assert f(0) == 0\n"
    course = lab(
        ["def f(n):\n    display(n)\n    return n"],
        'examples: ["f(0)"]',
        'examples: ["f(1)"], forbid: [loops]',
        "suite: test_f.py",
        files={"test_f.py": suite},
    )
    work = "def f(n):\n    %time for _ in []: pass\n    return n // n"
    result = course.mark(notebook("## Work", "x = 1\ny = (", "z = 1\nw = nothing", work))
    said = [check.failure.summary for check in result.checks]
    assert "ZeroDivisionError in cell 4, line 3" in said[0]
    assert "in cell 4, line 2" in said[1]
    assert "ZeroDivisionError in cell 4, line 3" in said[2]
    assert "cell 2, line 2" in result.repairs[0].message.lower()
    assert "cell 3, line 2" in result.repairs[1].message


def test_cells_that_install_check_or_hand_in_raise_no_flag(lab):
    cells = [
        "!pip install pandas\n%pip install -q otter-grader",
        "import otter\ngrader = otter.Notebook('lab.ipynb')",
        "from client.api.notebook import Notebook\nok = Notebook('lab.ok')\n_ = ok.auth()",
        "from google.colab import drive\ndrive.mount('/content/drive')",
        "x = 1",
        "grader.check('q1')\nok.grade('q1');\ngrader.export(pdf=False)",
        "%run check.py --only c0",
    ]
    result = lab(["x = 1"], "examples: [x]").mark(notebook(*cells))
    assert (result.score, result.flags) == (1, ())


def test_an_exported_script_is_marked_as_its_notebook(lab):
    script = (
        "#!/usr/bin/env python\n# coding: utf-8\n\n# ## Q 1\n\n# In[1]:\n\n\n"
        "get_ipython().run_cell_magic('time', '', 'x = sum([1])\\n')\n\n\n"
        "# ## Q 2\n\n# In[ ]:\n\n\nget_ipython().system('true')\nx = __name__\n\n"
    )
    checks = (
        "examples: [x], cell: Q 1",
        "examples: [x]",
        "examples: [x], function: __main__, forbid: [sum]",
    )
    result = lab(["## Q 1", "x = 1", "## Q 2", "x = __name__"], *checks).mark({"lab.py": script})
    assert [check.score for check in result.checks] == [1, 1, 0]


@pytest.mark.parametrize(
    ("version", "lines"), [(2, ["x = 0", "x += 1"]), (3, ["x = 0\n", "x += 1"])]
)
def test_a_notebook_in_an_old_format_is_read(lab, version, lines):
    cell = {"cell_type": "code", "language": "python", "outputs": [], "input": lines}
    old = {"nbformat": version, "metadata": {"name": ""}, "worksheets": [{"cells": [cell]}]}
    assert lab(["x = 1"], "examples: [x]").mark({"lab.ipynb": json.dumps(old)}).score == 1


def test_rules_see_a_file_that_is_run(lab):
    course = lab(["def f(): return [1]"], 'examples: ["f()"], forbid: [sorted]')
    works = [f"def f(): return {answer}" for answer in ("[1]", "sorted([1])")]
    results = [course.mark({"lab.ipynb": notebook("%run h.py"), "h.py": text}) for text in works]
    assert [result.score for result in results] == [1, 0]


def test_a_cell_may_stop_at_its_first_error(lab):
    course = lab(["x = 1"], "examples: [x]", top="python: {cell_errors: stop}")
    works = {("1 / 0\nx = 1",): 0, ("x = 1\ny = (",): 0, ("x = 1", "x = 1 / 0\nx = 2"): 1}
    assert {cells: course.mark(notebook(*cells)).score for cells in works} == works


@pytest.mark.parametrize(
    "route",
    [
        "from pathlib import Path\nx = Path(P).read_text()",
        "import numpy as np\nx = str(int(np.loadtxt(P)))",
        "import pandas as pd\nx = pd.read_csv(P).columns[0]",
        "import os\nx = os.path.exists(P) and open(P).read()",
        "%cd /content/drive/MyDrive\nx = open('a.csv').read()",
        "import glob\nx = open(glob.glob('/content/drive/*.csv')[0]).read()",
        "from google.colab import files\nx = files.upload()['a.csv'].decode()",
    ],
)
def test_a_provided_file_is_found_by_any_route_from_colab(lab, route):
    course = lab(["x = '1'"], "examples: [x]", files={"a.csv": "1"}, top="provide: [a.csv]")
    assert course.mark(notebook("P = '/content/drive/MyDrive/a.csv'", route)).score == 1


def test_a_cell_with_too_many_magics_is_not_graded(lab):
    result = lab(["x = 1"], "examples: [x]").mark(notebook("%ls\n" * 201, "x = 1"))
    assert (result.score, "limit of 200 magics" in result.reason) == (None, True)


def test_a_reference_notebook_gives_hints_and_the_reference_fixture(lab, tmp_path):
    cells = ["%%writefile made.txt\n2", "display(1)\nN = int(open('made.txt').read())"]
    cells.append("def f(n: bool):\n    return n * N")
    test = "def test_it(submission, reference):\n    assert submission.f(3) == reference.f(3)\n"
    course = lab(cells, "compare: f", "pytest: t.py", files={"t.py": test})
    assert course.mark(notebook(*cells)).score == 2
    assert course.mark(notebook("def f(n): return n")).score == 0
    assert not (tmp_path / "made.txt").exists()


def test_a_question_takes_in_the_cells_that_a_student_adds_to_it(lab):
    course = lab(["## Q 1", "x = 1", "## Q 2", "x = 2"], "examples: [x], cell: Q 1")
    works = {
        ("## Q 1", "# Q 1\ny = 1", "x = y", "## Q 2", "x = 2"): 1,
        ("## Q 1", "x = ...", "## My answer", "x = 1", "## Q 2", "x = 2"): 1,
        (("x = ...", "Q 1"), "x = 1", ("x = 2", "Q 2")): 1,
        ("## Q 1", "x = 0", "## Q 2", "x = 1"): 0,
        ("# Q 1\nx = 0", "# Q 2\nx = 1"): 0,
        (("x = 0", "Q 1"), "## Next", "x = 1"): 0,
    }
    assert {cells: course.mark(notebook(*cells)).score for cells in works} == works


def test_the_courses_data_is_found_wherever_the_student_kept_it(lab):
    reads = "x = open({!r}).read()".format
    course = lab([reads("a.csv")], "examples: [x]", files={"a.csv": "1"}, top="provide: [a.csv]")
    paths = "/content/drive/MyDrive/a.csv", "C:\\Users\\me\\a.csv", "data/a.csv", "/content/b.csv"
    results = [course.mark(notebook(reads(path))) for path in paths]
    assert [result.score for result in results] == [1, 1, 1, 0]
    assert "given the course's file" in results[0].repairs[0].message


def test_a_drafted_starter_holds_no_answer_that_was_set_aside():
    given = ["!pip install pandas", "import pandas as pd  # Run this.\ndf = pd.read_csv('a.csv')"]
    answers = ["Q1 = 'SECRET'", "wide = pd.DataFrame(df.SECRET.T)", "%%timeit\ndf.SECRET.sum()"]
    answers += ["# or: df.SECRET.sum()", "import math\n%timeit df.SECRET", "N = 2  # f(SECRET)"]
    text = notebook(*given, *answers, "x = N").decode()
    script = script_of(text)
    starter = starter_notebook(text, steps_of(script, ast.parse(script.text), Secrets()), Secrets())
    assert "SECRET" not in starter
    sources = [cell.source for cell in read_cells(starter)]
    assert sources == [*given, "Q1 = ...", "wide = ...", "", "", "import math", "N = 2", "x = ..."]


def test_the_model_is_not_handed_out_however_it_was_saved(lab, tmp_path):
    lab(["x = 1", "y = x"], "examples: [y]")
    scheme = tmp_path / "scheme.yaml"
    files = {"start.ipynb": notebook("## Lab", "x = 1", "y = x")}
    write(tmp_path, files | {scheme.name: b"starter: start.ipynb\n" + scheme.read_bytes()})
    with pytest.raises(InputError, match="students would get the reference"):
        prove_bundle(load_scheme(scheme), tmp_path / "out")


def test_a_file_that_is_written_still_counts_where_a_script_is_asked_for(course):
    lab = course("def f(): return 1", '- {id: a, marks: 1, examples: ["f()"]}')
    assert lab.mark({"lab.ipynb": notebook("%%writefile lab.py\ndef f(): return 1")}).score == 1


@pytest.mark.parametrize(
    ("cells", "check", "said"),
    [
        (["x = 1"], "examples: [x], cell: q9", "no cell called `q9`"),
        (["x = 1"], "examples: [y]", "no variable called `y`"),
        (["x = 1"], "examples: [x == 2]", "contradicts"),
        (["x = 1"], "examples: [x], forbid: [loops]", "cannot apply to a variable"),
        (["x = 1", "\ny = 1 / 0"], "examples: [x]", "cell 2, line 2 of model.ipynb"),
    ],
)
def test_a_faulty_scheme_is_refused(lab, cells, check, said):
    with pytest.raises(InputError, match=said):
        lab(cells, check)


def test_an_example_may_be_any_expression(lab):
    examples = "len(rows) == 2", "rows[0][1] == 2", "0 < sum(rows[1]) < 9"
    course = lab(["rows = [[1, 2], [3, 4]]"], *(f"examples: [{e!r}]" for e in examples))
    checks = course.mark(notebook("x = 1", "rows = [[1, 2], [9]]")).checks
    assert [check.score for check in checks] == [1, 1, 0]
    assert checks[2].place.cell == 2


def test_a_suite_may_read_what_the_notebook_writes(lab):
    test = "def test_it(): assert open('out.txt').read() == '42'"
    writes = "with open('out.txt', 'w') as file: file.write('{}')".format
    course = lab([writes(42)], "suite: test_out.py", files={"test_out.py": test})
    stale = {"lab.ipynb": notebook("x = 1"), "out.txt": "42"}
    works = notebook("1 / 0", writes(42)), notebook(writes(41)), stale
    assert [course.mark(work).score for work in works] == [1, 0, 0]

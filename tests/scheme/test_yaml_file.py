import pytest
import yaml

from grader.core.errors import InputError
from grader.planning.load import written_form
from grader.scheme.model import FORMAT
from grader.scheme.yaml_file import read_yaml

pytestmark = pytest.mark.slow

SCHEME = """\
format: 1
file: lab.py
reference: model.py
%s
checks:
  - id: a
    marks: 1
    examples:
      - f({'é🙂': 1})
      - f({'b': 2})  # A comment.
"""


@pytest.fixture(params=["libyaml", "pure Python"])
def read(request, monkeypatch, tmp_path):
    if request.param == "pure Python":
        monkeypatch.delattr(yaml, "CBaseLoader", raising=False)

    def with_lines(lines):
        (tmp_path / "scheme.yaml").write_text(SCHEME % lines, encoding="utf-8")
        return read_yaml(tmp_path / "scheme.yaml", written_form(), FORMAT)[0]

    return with_lines


@pytest.mark.parametrize("character", ["🙂", "\x85", "\u2028", "\u2029"])
def test_an_example_with_a_colon_is_read_whatever_comes_before(character, read):
    scheme = read(f'title: "a{character}b"')
    assert scheme.checks[0].examples == ("f({'é🙂': 1})", "f({'b': 2})")


@pytest.mark.parametrize(
    ("scala", "message"),
    [
        ("files: {knight1: [f]}", r":6: `files` is not valid\n.*extension, and no folder"),
        ("names: {a b: [f]}", r":6: `names` is not valid\n.*no spaces"),
    ],
)
def test_a_bad_key_is_pointed_at(scala, message, read):
    with pytest.raises(InputError, match=message):
        read(f"title: Lab\nscala:\n  {scala}")

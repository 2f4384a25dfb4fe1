import json

import pytest
import yaml
from jsonschema import Draft202012Validator

from grader.planning.load import written_form
from helpers import ROOT, run_grader

pytestmark = pytest.mark.slow

SCHEMES = [*ROOT.glob("specs/*.yaml"), *ROOT.glob("docs/examples/*/*.yaml")]
HEAD = "{format: 1, title: 2025, file: a.py, reference: b.py, checks: [%s]}"


@pytest.fixture(scope="module")
def editor():
    schema = json.loads(run_grader("schema").stdout)
    Draft202012Validator.check_schema(schema)
    return Draft202012Validator(schema)


def test_it_offers_every_key(editor):
    assert tuple(editor.schema["properties"]) == written_form().__struct_fields__


@pytest.mark.parametrize("path", SCHEMES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_real_schemes_fit(path, editor):
    editor.validate(yaml.safe_load(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    ("check", "valid"),
    [
        ("{id: 1, marks: 0.5, compare: größe, forbid: sorted, limits: {seconds: 10x}}", True),
        ("{id: a, marks: 1, compair: f}", False),
        ("{id: a, compare: f}", False),
        ("{id: a, marks: lots, compare: f}", False),
        ("{id: a, marks: 1, compare: f, arguments: kept}", False),
        ("{id: a, marks: 1, compare: 2f}", False),
    ],
)
def test_it_agrees_with_the_reader(check, valid, editor):
    assert editor.is_valid(yaml.safe_load(HEAD % check)) == valid

"""The list of pairs is written as format 1 has always been."""

import json

import pytest

from grader.commands.compare_class import Options, compare_class
from helpers import ROOT

pytestmark = pytest.mark.slow

SAMPLES = ROOT / "tests/samples"


def shape(path):
    stored = json.loads(path.read_bytes())
    return stored["format"], [{key: type(pair[key]) for key in pair} for pair in stored["pairs"]]


def test_it_has_the_shape_of_the_sample(tmp_path):
    compare_class(Options(SAMPLES / "release-1/class", tmp_path, top=3))
    assert shape(tmp_path / "similarity.json") == shape(SAMPLES / "similarity-1.json")

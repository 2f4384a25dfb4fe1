"""Kept templates are a shortcut that never changes a page, and never stops one."""

import jinja2
import pytest

from grader.reports import compiled_templates

pytestmark = pytest.mark.slow


def page(folder, **settings):
    cache = compiled_templates._CompiledTemplates(str(folder))
    loader = jinja2.DictLoader({"page": "{{ '<' }}"})
    environment = jinja2.Environment(loader=loader, bytecode_cache=cache, **settings)
    return environment.get_template("page").render()


def test_a_template_is_compiled_once(tmp_path, monkeypatch):
    assert page(tmp_path / "new") == "<"
    monkeypatch.delattr(jinja2.Environment, "compile")
    assert page(tmp_path / "new") == "<"


def test_a_grader_with_other_settings_compiles_its_own(tmp_path, monkeypatch):
    assert page(tmp_path) == "<"
    monkeypatch.setattr(compiled_templates, "code_digest", lambda _: "a later one")
    assert page(tmp_path, autoescape=True) == "&lt;"


@pytest.mark.parametrize("length", [0, 20, 100])
def test_a_file_that_was_cut_short_is_passed_over(tmp_path, length):
    page(tmp_path)
    [kept] = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:length])
    assert page(tmp_path) == "<"


def test_a_folder_that_cannot_be_made_is_passed_over(tmp_path):
    (tmp_path / "file").touch()
    assert page(tmp_path / "file/templates") == "<"

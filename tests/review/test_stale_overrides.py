"""An override outlasts a regrade, so staff are told when the mark under it moves."""

import pytest

pytestmark = pytest.mark.slow


def test_part_marks_that_a_mended_check_has_overtaken_are_flagged(lab, tab):
    tab.on("bob").do("SetOverride", check="doubles", marks="2", reason="Nearly.")
    assert lab["bob"]["flags"] == []
    lab.edit("staff/scheme.yaml", "double(3)", "double(2)")
    lab.grade()
    (flag,) = lab["bob"]["flags"]
    assert "`doubles` from 0 to 6" in flag and "override, 2, still applies" in flag


def test_export_names_those_whom_an_override_now_holds_back(lab, tab):
    lab.sheet("id,override doubles,reason\ncy,2,Nearly.\n")
    tab.finish("cy").finish("dee").finish("bob")
    tab.do("SetOverride", check="doubles", marks="2", reason="Nearly.")
    lab.grade()
    lab.export()
    assert "gives less" not in lab.said and "flagged" not in lab.said
    lab.edit("staff/scheme.yaml", "double(3)", "double(2)")
    notice = "gives less than the work would otherwise get: Bob Stone (bob), Cy Marsh (cy)."
    assert notice in lab.grade()
    lab.export()
    assert notice in lab.said
    assert "Check: entered, though flagged on the class page: Bob Stone (bob)\n" in lab.said

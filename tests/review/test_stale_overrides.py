"""An override outlasts a regrade, so staff are told when the mark under it moves."""


def test_part_marks_that_a_mended_check_has_overtaken_are_flagged(lab, tab):
    tab.on("bob").do("SetOverride", check="doubles", marks="2", reason="Nearly.")
    assert lab["bob"]["flags"] == []
    lab.edit("staff/scheme.yaml", "double(3)", "double(2)")
    lab.grade()
    (flag,) = lab["bob"]["flags"]
    assert "`doubles` from 0 to 6" in flag and "override, 2, still applies" in flag

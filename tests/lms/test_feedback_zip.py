"""A team's page reaches nobody else, whichever way a version of Moodle reads its folder."""

import random
import zipfile

import pytest

HEADER = "Identifier,Full name,Status,Group,Grade,Maximum grade,Last modified (grade)\n"


def readers_of(path, readers_by_number):
    """As Moodle does, takes the first folder of the path whose number it knows."""
    numbers = (int(part.split("_")[1]) for part in path.split("/")[:-1])
    return next((readers_by_number[n] for n in numbers if n in readers_by_number), set())


@pytest.mark.parametrize("seed", range(6))
def test_no_page_reaches_an_outsider_in_either_reading(term, seed):
    dice = random.Random(seed)
    participants, numbers = dice.sample(range(1, 15), 8), dice.sample(range(1, 15), 4)
    teams = {number: set(participants[2 * n : 2 * n + 2]) for n, number in enumerate(numbers)}
    rows = [f"Participant {p},Name {p},,Team {t},,10,-\n" for t in teams for p in teams[t]]
    term.write("sheet.csv", HEADER + "".join(rows))
    handed_in = numbers[seed % 2 :]  # The number of a team that hands in nothing is not known.
    term.hand_in(*(f"Team {t}_{t}_assignsubmission_file/lab.py" for t in handed_in))
    term.grade(*["--roster", "sheet.csv"] * (seed < 3))
    said = term.export("sheet.csv")
    with zipfile.ZipFile(term.folder / "filled-feedback.zip") as archive:
        pages = {path: archive.read(path).decode() for path in archive.namelist()}
    for team in handed_in:
        paths = [path for path, page in pages.items() if f"<title>Lab: {team}<" in page]
        by_newer = set().union(*(readers_of(path, teams) for path in paths))
        by_older = set().union(*(readers_of(p, {n: {n} for n in participants}) for p in paths))
        assert by_older <= teams[team]
        assert by_newer == (set() if f"Check: {team} is not in" in said else teams[team])
        assert by_newer or team in participants


def test_a_participants_number_is_not_used_where_it_may_be_a_teams(term):
    term.write("sheet.csv", HEADER + "Participant 7,Ada Quill,,Owls,,10,-\n")
    term.hand_in("Ada Quill/lab.py")
    term.grade()
    assert "Ada Quill is not in filled-feedback.zip" in term.export("sheet.csv")
    assert (term.filled[1][4], term.feedback) == ("10", {})

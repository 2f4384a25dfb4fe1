"""A course before it moves to grader, and a class's Moodle files. Every name is made up."""

import csv
import zipfile

from helpers import write

MODEL = """
    def initials(name):
        \"""Returns the first letter of each word, in capitals.\"""
        return "".join(word[0].upper() for word in name.split())


    def above(marks, line):
        \"""Returns the marks that are above the line, in their order.\"""
        return [mark for mark in marks if mark > line]
"""
TOO_STRICT = "self.assertIs(type(above([50], 40)), list)"
MENDED = "self.assertEqual(len(above([50], 40)), 1)"
OLD_TESTS = f"""
    import unittest

    from lab import above, initials


    class TestInitials(unittest.TestCase):
        def test_two_words(self):
            self.assertEqual(initials("ada quill"), "AQ")

        def test_empty(self):
            self.assertEqual(initials(""), "")


    class TestAbove(unittest.TestCase):
        def test_some(self):
            self.assertEqual(list(above([70, 10, 40, 55], 40)), [70, 55])

        def test_one(self):
            {TOO_STRICT}
"""
INITIALS = "def initials(name):\n    return ''.join([w[0] for w in name.upper().split()])\n"
ABOVE = "def above(marks, line):\n    return {}(m for m in marks if m {} line)\n"
WORK = {
    "right": INITIALS + ABOVE.format("list", ">"),
    "tuple": INITIALS + ABOVE.format("tuple", ">"),
    "slip": INITIALS + ABOVE.format("list", ">="),
}
EXAMPLES = """
  - {id: initials, marks: 2, examples: ["initials('bo de la mer')", "initials(' x ')"]}
  - {id: above, marks: 2, examples: ["above([3, 1, 2, 4], 2)", "above([], 0)"]}
"""
POLICY = """
manual:
  - {id: style, title: Readable code, marks: 2}
late: {deadline: 2026-03-09 17:00, timezone: Europe/London, rate: 10% per day}
"""
ON_TIME, LATE = "Monday, 9 March 2026, 4:55 PM", "Tuesday, 10 March 2026, 9:05 AM"
HEADINGS = (
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum Grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade),Feedback comments"
).split(",")


def write_old_course(folder):
    return write(folder, {"model.py": MODEL, "test_lab.py": OLD_TESTS})


def kind_of(team):
    return list(WORK)[team % 3]


def is_late(team):
    return team % 4 == 1


def write_moodle_files(folder, teams):
    """Writes download.zip and worksheet.csv for teams of two. The last team hands in nothing."""
    rows = [HEADINGS]
    with zipfile.ZipFile(folder / "download.zip", "w") as download:
        for team in range(teams):
            handed_in = team < teams - 1
            if handed_in:
                name = f"Team {team}_{500 + team}_assignsubmission_file/lab.py"
                download.writestr(name, f"# Version {team}\n{WORK[kind_of(team)]}")
            status = "Submitted for grading" if handed_in else "No submission"
            time = (LATE if is_late(team) else ON_TIME) if handed_in else "-"
            for number in 1000 + 2 * team, 1001 + 2 * team:
                person = f"Participant {number}", f"Zoë Ash{number}", f"s{number}@example.org"
                rows.append([*person, status, f"Team {team}", "", "10.00", "Yes", time, "-", ""])
    with (folder / "worksheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)

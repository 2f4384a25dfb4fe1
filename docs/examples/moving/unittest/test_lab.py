import unittest

from lab import grade, longest_run


class TestLongestRun(unittest.TestCase):
    def test_empty(self):
        self.assertEqual(longest_run([]), 0)

    def test_at_the_end(self):
        self.assertEqual(longest_run([1, 2, 2, 2]), 3)


class TestGrade(unittest.TestCase):
    def test_each(self):
        for mark, wanted in (0, "fail"), (20, "fail"), (75, "pass"), (100, "pass"):
            with self.subTest(mark=mark):
                self.assertEqual(grade(mark), wanted)

    def test_refuses(self):
        self.assertRaises(ValueError, grade, 101)

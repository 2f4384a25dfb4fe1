import unittest

from gradescope_utils.autograder_utils.decorators import visibility, weight
from tank import Tank


class TestFilling(unittest.TestCase):
    @weight(3)
    def test_fills(self):
        tank = Tank(10)
        tank.fill(4)
        self.assertEqual(tank.litres, 4)


class TestLimits(unittest.TestCase):
    @weight(1.5)
    @visibility("after_published")
    def test_overflows(self):
        with self.assertRaises(ValueError):
            Tank(5).fill(6)

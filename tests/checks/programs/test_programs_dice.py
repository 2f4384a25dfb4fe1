"""`dice`: every correct use of `random` comes to the same rolls, and a wrong one does not."""

import pytest

from grader.core.errors import InputError

pytestmark = pytest.mark.slow

HEAD = "import random\nfrom random import randint, random as fraction\n"
DIE = [
    "randint(1, 6)",
    "random.randrange(6) + 1",
    "random.randrange(1, 7)",
    "random.choice([6, 5, 4, 3, 2, 1])",
    "random.choice(range(6)) + 1",
    "int(random.choice('123456'))",
    "random.choices(range(1, 7))[0]",
    "random.choices(range(1, 7), [1] * 6)[0]",
    "random.sample(range(1, 7), 1)[0]",
    "int(fraction() * 6) + 1",
    "int(random.uniform(1, 7))",
    "random.randrange(600) % 6 + 1",
    "random.SystemRandom().randint(1, 6)",
    "random.Random(7).randint(1, 6)",
    "__import__('secrets').randbelow(6) + 1",
    "__import__('secrets').choice(range(1, 7))",
    "(random.seed(5), __import__('tempfile').mkdtemp(), randint(1, 6))[2]",
    "(faces := [1, 2, 3, 4, 5, 6], random.shuffle(faces), faces[0])[2]",
    "(faces := [1, 2, 3, 4, 5, 6], random.shuffle(faces), faces.pop())[2]",
]
WRONG_DIE = [
    "random.randrange(1, 6)",
    "randint(0, 6)",
    "randint(0, 5)",
    "random.choice([1, 2, 3, 4, 5])",
    "int(fraction() * 5) + 1",
]


def test_a_die_in_a_program_and_in_a_call(course):
    def work(draw):
        body = f"def roll():\n    return [(lambda: {draw})() for _ in range(3)]\n"
        return f"{HEAD}{body}if __name__ == '__main__':\n    print(roll())"

    checks = """
        - {id: a, marks: 1, runs: [{dice: {rolls: [3, 6, 1], of: 1..6}}]}
        - {id: b, marks: 1, examples: ["roll() == [2, 2, 6]", roll()], dice: {rolls: [2, 2, 6], of: 6}}
    """  # noqa: E501
    lab = course(work(DIE[0]), checks)
    assert [lab.mark(work(draw)).score for draw in (DIE[3], DIE[-1], WRONG_DIE[2])] == [2, 2, 0]
    # Programs and calls share their dice, so one check is enough for the rest.
    lab = course(work(DIE[0]), checks.partition("- {id: b")[0])
    assert {draw: lab.mark(work(draw)).score for draw in DIE} == dict.fromkeys(DIE, 1)
    assert {draw: lab.mark(work(draw)).score for draw in WRONG_DIE} == dict.fromkeys(WRONG_DIE, 0)
    assert lab.mark("def roll(): return [4, 4, 4]\nprint(roll())").score == 0
    check = lab.check(work("random.randrange(1, 6)"))
    assert "wrong range on line 4" in check.message and check.failure.dice == "3, 6, 1"
    for draw in "round(random.gauss(3.5, 1))", "__import__('os').urandom(1)[0] + 7":
        result = lab.mark(work(draw))
        assert result.status == "not_graded" and "by hand" in result.reason


def test_a_coin_may_be_numbered_either_way_but_must_have_two_sides(course):
    checks = """
        - id: a
          marks: 1
          runs:
            - {dice: {rolls: [heads, tails, tails], of: [heads, tails]}}
    """
    program = HEAD + "for _ in range(3): print(%s)"
    lab = course(program % "random.choice(['heads', 'tails'])", checks)
    for draw in (
        "random.choice(['Tails', 'Heads']).lower()",
        "'heads' if randint(0, 1) else 'tails'",
        "'heads' if randint(1, 100) <= 50 else 'tails'",
        "'heads' if fraction() >= 0.5 else 'tails'",
        "['heads', 'tails'][random.getrandbits(1)]",
    ):
        assert lab.check(program % draw).score == 1, draw
    for draw in (
        "'heads' if randint(1, 2) else 'tails'",
        "['heads', 'tails', 'tails'][randint(0, 2)]",
    ):
        assert lab.check(program % draw).score == 0, draw


def test_a_lottery_may_take_its_numbers_out_or_draw_again(course):
    dice = "dice: {rolls: [7, 49, 3], of: 1..49}"
    lab = course(
        HEAD + "print(random.sample(range(1, 50), 3))",
        f"- {{id: a, marks: 1, stdin: [''], {dice}}}",
    )
    pool = HEAD + "pool = list(range(1, 50))\n"
    for work in (
        pool + "print([pool.pop(random.randrange(len(pool))) for _ in range(3)])",
        pool + "random.shuffle(pool); print(pool[:3])",
        HEAD + "got = {}\nwhile len(got) < 3: got[randint(1, 49)] = 0\nprint(list(got))",
    ):
        assert lab.check(work).score == 1, work


def test_fractions_test_a_threshold(course):
    program = HEAD + "print([%s for _ in range(2)])"
    checks = "- {id: a, marks: 1, stdin: [''], dice: {rolls: [0.29, 0.31]}}"
    lab = course(program % "fraction() < 0.3", checks)
    draws = "randint(1, 10) <= 3", "random.choices([True, False], [3, 7])[0]", "fraction() < 0.4"
    assert [lab.check(program % draw).score for draw in draws] == [1, 1, 0]


@pytest.mark.parametrize(
    ("draw", "dice", "words"),
    [
        ("random.gauss(0, 1)", "{rolls: 0.5}", "cannot fix the reference's call of `random.gauss`"),
        ("4", "{rolls: 3, of: 6}", "never draws"),
        ("randint(1, 8)", "{rolls: 3, of: 6}", "one of 8 values, and the task has 6"),
        ("randint(1, 6)", "{rolls: 7, of: 1..6}", "not one of 1..6"),
        ("randint(1, 6)", "{rolls: 3}", "needs `of`"),
    ],
)
def test_dice_that_cannot_be_fixed_are_refused(course, draw, dice, words):
    with pytest.raises(InputError, match=words):
        course(f"{HEAD}print({draw})", f"- {{id: a, marks: 1, stdin: [''], dice: {dice}}}")


def marks(lab, *works):
    results = [lab.mark(HEAD + work) for work in works]
    return ["by hand" if result.status == "not_graded" else result.score for result in results]


def test_right_work_may_draw_in_another_order_or_count_from_the_other_end(course):
    runs = [f"{{dice: [{{rolls: [1, 6], of: 6}}, {{rolls: {chance}}}]}}" for chance in (0.29, 0.31)]
    game = "a = randint(1, 6); b = randint(1, 6); print(a, b, fraction() < 0.3)"
    lab = course(HEAD + game, f"- {{id: a, marks: 1, runs: [{', '.join(runs)}]}}")
    hit_first = "hit = fraction() < 0.3; print(randint(1, 6), randint(1, 6), hit)"
    assert (
        marks(lab, game.replace("< 0.3", "> 0.7"), hit_first, f"randint(1, 6); {game}") == [1] * 3
    )
    assert marks(lab, game.replace("<", ">")) == [0]


def test_a_secret_that_is_drawn_again_for_each_guess_is_wrong(course):
    game = "secret = randint(1, 9)\nwhile int(input()) != secret:\n    print('No')\n"
    lab = course(HEAD + game, '- {id: a, marks: 1, stdin: ["1\\n4"], dice: {rolls: 4, of: 9}}')
    assert marks(lab, "secret = randint(1, 9)\n" + game) == [1]
    check = lab.check(HEAD + game + "    secret = randint(1, 9)")
    assert check.score == 0 and "draws a new random value" in check.message


def test_a_wrong_answer_from_the_references_own_deck_is_wrong(course):
    deck = "deck = [(rank, suit) for suit in 'CD' for rank in range(5)]\n"
    game = deck + "random.shuffle(deck)\nprint(deck.pop(), deck.pop())"
    lab = course(HEAD + game, "- {id: a, marks: 1, stdin: [''], dice: {rolls: [2, 9], of: 10}}")
    assert marks(lab, deck + "print(*random.sample(deck, 2))", game.replace("p()", "p(0)")) == [
        1,
        1,
    ]
    assert marks(lab, game.replace("deck.pop(), ", "")) == [0]
    by_sorting = game.replace("random.shuffle(deck)", "deck.sort(key=lambda _: fraction())")
    assert marks(lab, game.replace("CD", "DC"), by_sorting) == ["by hand"] * 2


def test_named_faces_have_no_order_that_a_student_must_share(course):
    checks = "- {id: a, marks: 1, stdin: [''], dice: {rolls: 2, of: [A, 2, 3, K]}}"
    lab = course(HEAD + "print(random.choice('A23K'))", checks)
    works = "print(random.choice([2, 3, 'K', 'A']))", "print('23KA'[randint(0, 3)])"
    assert marks(lab, *works, "print(random.choice('A23K') * 2)") == [1, "by hand", 0]

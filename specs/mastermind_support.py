"""Inputs and pictures for the Mastermind scheme."""

from hypothesis import strategies as st

from grader import Cell, Picture

COLOURS = {1: "red", 2: "orange", 3: "yellow", 4: "green", 5: "blue", 6: "purple"}

codes = st.lists(st.integers(1, 6), min_size=4, max_size=4)


@st.composite
def crowded_pairs(draw):
    """Two codes from a few numbers, since nearly every mistake needs repeats in order to show."""
    palette = draw(st.lists(st.integers(1, 6), min_size=2, max_size=4, unique=True))
    crowded = st.lists(st.sampled_from(palette), min_size=4, max_size=4)
    return draw(crowded), draw(crowded)


code_pairs = st.tuples(codes, codes) | crowded_pairs()


def row(label, code, answer=None):
    cells = [Cell(label, shape="text")]
    cells += [Cell(str(n), COLOURS.get(n, "none"), "peg") for n in code]
    if answer is None:
        return cells
    black, white = answer
    dots = ["black"] * min(black, 4) + ["white"] * min(white, 4) + ["none"] * 4
    cells += [Cell(colour=colour, shape="dot") for colour in dots[:4]]
    return [*cells, Cell(f"{black} black, {white} white", shape="text")]


def draw(call):
    if call.function == "score":
        secret, guess = call.args
        rows = [row("Secret", secret), row("Guess", guess, call.expected)]
        return Picture("What this guess should earn", rows)
    turns = [row(str(n), args[0], answer) for n, (args, answer) in enumerate(call.callbacks, 1)]
    return Picture("Your guesses, and the answers that they got", turns) if turns else None

"""One scheme and one set of verdicts, for every language's worker."""

from functools import cache

import pytest

from helpers import Course, write_scheme
from languages.scala.rig import by_id

pytestmark = pytest.mark.slow

REFERENCE = """
    from collections.abc import Callable, Iterator
    from itertools import count

    Pair = tuple[int, str]
    LIMIT = 7

    def swap(pair: Pair) -> tuple[str, int]: return pair[1], pair[0]
    def rows(n: int) -> tuple[list[int], ...]: return tuple(list(range(i)) for i in range(n))
    def head(xs: list[str]) -> str | None: return xs[0] if xs else None
    def or_zero(x: int | None) -> int: return x or 0
    def square(n: int) -> int: return n * n
    def half(x: float) -> float: return x / 2
    def invert(d: dict[str, int]) -> dict[int, str]: return {v: k for k, v in d.items()}
    def odd(xs: set[int]) -> set[int]: return {x for x in xs if x % 2}
    def negate(b): return not b
    def scale(x: int, by: int = 2) -> int: return x * by
    def naturals() -> Iterator[int]: return count()
    def zero(xs: list[int]) -> None: xs[0] = 0
    def root(n: int) -> int:
        if n < 0: raise ValueError
        return 0
    def fold(f: Callable[[int, int], int], xs: list[int]) -> int:
        return f(xs[0], fold(f, xs[1:])) if xs else 0
    def adder(n: int) -> Callable[[int], int]: return lambda x: x + n
    def scaler(n: float) -> Callable[[float], float]: return lambda x: x * n
    def above(n): return lambda x: x > n
    def plus(a: int, b: int, c: int = 0) -> int: return a + b + c
    def banner(n: int) -> None: print("*" * n)
    def one(): return 1
    wrong = throws = unwritten = absent = arity = overflows = hoards = exits = dies = one
    spins = chatters = opaque = prints = one

    if __name__ == "__main__":
        print(int(input("Number? ")) * 2)
"""
TESTS = """
    import pytest

    def test_callbacks(submission):
        seen = []
        assert submission.fold(lambda a, b: seen.append(a) or a + b, [1, 2]) == 3
        assert seen == [2, 1]
        assert submission.fold(lambda a, b: submission.square(a) + b, [2, 3]) == 13
        with pytest.raises(KeyError):
            submission.fold(lambda a, b: {}[a], [1])

    def test_lookups(submission):
        assert submission.LIMIT == 7
        submission.zero(numbers := [1, 2])
        assert numbers == [0, 2]
        assert submission.adder(2)(3) == 5
        assert submission.scaler(1.5)(2) == 3
        assert submission.above(2)(3) is True
        assert submission.fold(submission.plus, [1, 2]) == 3
        assert "nothing" not in submission
        assert getattr(submission, "o" + "ne")() == 1
"""
CHECKS = r"""
    - id: values
      marks: 1
      strict_types: true
      take: 3
      examples:
        - swap((1, 'é"\\\n😀'))
        - rows(3)
        - head([])
        - head([""])
        - or_zero(None)
        - or_zero(-4)
        - square(-100000000000000000000)
        - half(3)
        - half(1e999)
        - "invert({'a': 1, 'b': 2})"
        - odd({1, 2, 3})
        - negate(True)
        - scale(3)
        - scale(3, by=5)
        - naturals()
        - root(-1) raises ValueError
    - {id: arguments, marks: 1, arguments: changed, examples: ["zero([1, 2])"]}
    - {id: printing, marks: 1, prints: compared, examples: [banner(3000)]}
    - {id: callbacks, marks: 1, pytest: "tests.py::test_callbacks"}
    - {id: lookups, marks: 1, pytest: "tests.py::test_lookups"}
    - {id: program, marks: 1, stdin: ["4\n", "5\n"]}
    - {id: spins, marks: 1, examples: [spins()], limits: {seconds: 0.3}}
    - {id: hoards, marks: 1, examples: [hoards()], limits: {memory_mb: 64}}
    - {id: chatters, marks: 1, examples: [chatters()], limits: {output_mb: 0.1}}
"""
SIMPLE = "wrong throws unwritten absent arity overflows exits dies opaque prints".split()
CHECKS += "".join(f"    - {{id: {name}, marks: 1, examples: [{name}()]}}\n" for name in SIMPLE)

PYTHON = f"""
    def wrong(): return 2
    def throws():
        return 1 // 0
    def unwritten(): raise NotImplementedError
    def arity(x): return 1
    def overflows(): return 1 + overflows()
    def hoards(): return len([bytearray(1 << 20) for _ in range(1000)])
    def exits(): raise SystemExit(3)
    def dies(): __import__("os")._exit(4)
    def spins():
        while True: pass
    def chatters():
        for _ in range(100000): print("hello")
    def opaque(): return object()
    def prints(): print(1)
    {REFERENCE.replace("wrong = throws", "# ").replace("spins = chatters", "# ")}
"""
SCALA = """
    def wrong() = 2
    def throws(): Int =
      1 / List(0).head
    def unwritten(): Int = ???
    def arity(x: Int) = 1
    def overflows(): Int = 1 + overflows()
    def hoards() = List.fill(1000)(new Array[Byte](1 << 20)).length
    def exits(): Int = sys.exit(3)
    def dies() = Runtime.getRuntime.halt(4)
    def spins() = while (true) {}
    def chatters() = for (_ <- 1 to 100000) println("hello")
    def opaque() = new Object
    def prints() = println(1)

    type Pair = (Int, String)
    val LIMIT = 7
    def swap(pair: Pair) = pair.swap
    def rows(n: Int) = Vector.tabulate(n)(i => 0 until i)
    def head[A](xs: List[A]) = xs.headOption
    def or_zero(x: Option[Long]) = x.getOrElse(0L)
    def square(n: BigInt) = n * n
    val half = (x: Double) => x / 2
    def invert(d: Map[String, Int]) = d.map(_.swap)
    def odd(xs: Set[Int]) = xs.filter(_ % 2 == 1)
    private def negate(b: Boolean) = !b
    def scale(x: Int, factor: Int = 2) = x * factor
    def naturals() = Iterator.from(0)
    def zero(xs: Array[Int]): Unit = xs(0) = 0
    def root(n: Int) = { require(n >= 0); 0 }
    def fold(f: (Int, Int) => Int)(xs: Seq[Int]) = xs.foldRight(0)(f)
    def adder(n: Int): Int => Int = _ + n
    def scaler(n: Double) = (x: Double) => x * n
    def above(n: Long): Long => Boolean = _ > n
    def banner(n: Int) = println("*" * n)
    def plus(a: Int, b: Int, c: Int = 0) = a + b + c
    def one = 1

    print("Your number: ")
    println(scala.io.StdIn.readInt() * 2)
"""
VERDICTS = {
    "wrong": "returned the wrong answer",
    "throws": "on line 3.",
    "unwritten": "has not been written yet",
    "absent": "There is no function called `absent`",
    "arity": "is called with 0 arguments, which does not fit your `arity(x",
    "overflows": "overflowed the stack",
    "hoards": "needed more than the 64 MB of memory allowed",
    "exits": "exited the program on line 8",
    "dies": "ended the whole program with exit status 4",
    "spins": "used more than the 0.3 s of CPU time allowed",
    "chatters": "printed more than the 0.1 MB allowed",
    "opaque": "bject object>",
    "prints": "printed the answer and returned",
}


@pytest.fixture(scope="module")
def marked(tmp_path_factory):
    @cache
    def mark(worker, sandbox):
        folder = tmp_path_factory.mktemp("staff")
        scheme = write_scheme(folder, REFERENCE, CHECKS, files={"tests.py": TESTS})
        work = {"lab.py": PYTHON} if worker == "python" else {"lab.scala": SCALA}
        return by_id(Course(scheme, sandbox).mark(work))

    return mark


@pytest.fixture(params=["python", "scala2", pytest.param("scala3", marks=pytest.mark.thorough)])
def checks(request, using, marked):
    return marked(request.param, using(request.param))


@pytest.mark.parametrize(
    "name", ["values", "arguments", "printing", "callbacks", "lookups", "program"]
)
def test_right_answers_pass(checks, name):
    assert checks[name].status == "passed", checks[name].message


@pytest.mark.parametrize("name", VERDICTS)
def test_each_mishap_is_named(checks, name):
    assert checks[name].status == "failed"
    assert VERDICTS[name] in checks[name].message

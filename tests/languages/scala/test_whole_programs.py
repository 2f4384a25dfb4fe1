"""A Scala program gets a fresh JVM and folder for each input, and a real exit."""

import pytest

pytestmark = pytest.mark.slow

CHECK = '- {id: a, marks: 1, stdin: ["3\\n", "4\\n"]}'
REFERENCE = "print(2 * int(input()))\nprint('Bye')"


def test_nothing_is_left_from_the_last_input_and_late_output_counts(lab):
    work = """
        object Lab {
          def main(args: Array[String]): Unit = {
            require(new java.io.File("work").mkdir() && System.setProperty("ran", "yes") == null)
            val n = scala.io.StdIn.readInt()
            Runtime.getRuntime.addShutdownHook(new Thread { override def run() = println("Bye") })
            new Thread { override def run() = { Thread.sleep(50); println(2 * n) } }.start()
          }
        }
    """
    check = lab(REFERENCE, CHECK).check({"lab.scala": work})
    assert check.status == "passed", check.message


def test_a_read_past_the_input_is_explained(lab):
    work = "println(scala.io.StdIn.readInt() + scala.io.StdIn.readInt())"
    assert (
        "read past the end of its input" in lab(REFERENCE, CHECK).check({"lab.scala": work}).message
    )


COMMAND = """
import random, sys
if len(sys.argv) < 3:
    sys.exit("usage")
while not (line := input()).isdigit():
    pass
open(sys.argv[2], "w").write(open(sys.argv[1]).read().upper())
print(int(line) + random.randint(1, 6))
"""
RUNS = """
- id: a
  marks: 1
  dice: {rolls: 5, of: 6}
  runs:
    - {args: [a, b], stdin: "x\\n10\\n", rejects: x, files: {a: hi}}
    - {contains: usage}
"""
BODY = """
  if (args.length < 2) { Console.err.println("usage"); sys.exit(1) }
  var line = scala.io.StdIn.readLine("Number? ")
  while (!line.forall(_.isDigit)) line = scala.io.StdIn.readLine("Again? ")
  val out = new java.io.PrintWriter(args(1))
  out.print(scala.io.Source.fromFile(args(0)).mkString.toUpperCase)
  out.close()
  println(line.toInt + scala.util.Random.nextInt(6) + 1)
"""


def test_a_run_gives_arguments_files_and_dice(lab):
    course = lab(COMMAND, RUNS)
    right = course.check({"lab.scala": f"object Lab extends App {{{BODY}}}"})
    assert right.status == "passed", right.message
    script = course.check({"lab.scala": BODY.replace("+ 1)", ")")})
    shown = [
        "".join(span.text for span in line.spans) for line in script.failure.dialogues[0].lines
    ]
    assert shown == ["Number? x⏎", "Again? 10⏎", "15", "14"]

"""A Scala program gets a fresh JVM and folder for each input, and a real exit."""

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

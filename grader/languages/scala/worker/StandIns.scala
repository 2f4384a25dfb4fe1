// What rewrite.py puts in place of parts of a hand-in.
package grader

/** Stands in for `System.exit`, so that the call which exits is named and the next one runs. */
final class Exit(val status: Int) extends Error("System.exit(" + status + ")")

object Exit {
  def apply(status: Int = 0): Nothing = throw new Exit(status)
}

/** Stands in for `scala.App`, whose fields Scala 2 leaves unset until `main` runs. */
trait App {
  def args: Array[String] = Arguments.args
}

/** Those of the whole program, for an `App` and for a script. */
object Arguments {
  var args: Array[String] = new Array[String](0)
}

/** Gives a `var` its type without computing its value. */
object Unset {
  def apply[A](value: => A): A = null.asInstanceOf[A]
}

package grader

import java.lang.reflect.InvocationTargetException
import scala.util.control.ControlThrowable

/** What a function of the staff's raised when the student's code called it. */
final class CallbackError(val kind: String, message: String) extends RuntimeException(message)

/** Exceptions, in the terms that schemes and reports use for every language. */
object Mishaps {
  private val MostFrames = 50
  private val counterparts = Map(
    "IllegalArgumentException" -> List("ValueError"),
    "IndexOutOfBoundsException" -> List("IndexError", "LookupError"),
    "NoSuchElementException" -> List("KeyError", "IndexError", "LookupError"),
    "ArithmeticException" -> List("ZeroDivisionError", "ArithmeticError"),
    "ClassCastException" -> List("TypeError"),
    "RuntimeException" -> List("RuntimeError")
  )

  def simpleName(kind: Class[_]): String = kind.getName.split("[.$]").last

  def unwrapped(error: Throwable): Throwable = error match {
    case _: InvocationTargetException | _: ExceptionInInitializerError if error.getCause != null =>
      unwrapped(error.getCause)
    case _ => error
  }

  /** `files` gives the student's name for each file that was compiled. */
  def describe(error: Throwable, files: Fields): Map[String, Any] = {
    val own = error.getStackTrace.toList.filter(frame => files.has(frame.getFileName))
    // Each file is compiled with one line put before it.
    val frames = own.take(MostFrames).reverse.map { frame =>
      List[Any](files(frame.getFileName), frame.getLineNumber - 1, function(frame.getMethodName))
    }
    val message = error match {
      case _: StackOverflowError => "StackOverflowError"
      case _: ControlThrowable => ""
      case _ => try Option(error.getMessage).getOrElse("") catch { case _: Throwable => "" }
    }
    Map("types" -> types(error), "message" -> message.take(2000), "frames" -> frames)
  }

  private def function(method: String): String =
    if (method.contains("$") || method.startsWith("<") || method == "apply") "" else method

  private def types(error: Throwable): List[String] = error match {
    case _: StackOverflowError => List("RecursionError", "StackOverflowError")
    case _: Exit => List("SystemExit")
    case relayed: CallbackError => List(relayed.kind, "Exception")
    case _ =>
      val names = lineage(error.getClass)
      names ::: names.flatMap(counterparts.getOrElse(_, Nil))
  }

  private def lineage(kind: Class[_]): List[String] =
    if (kind == classOf[Throwable]) List("Throwable")
    else simpleName(kind) :: lineage(kind.getSuperclass)
}

package grader

import dotty.tools.dotc.Driver
import dotty.tools.dotc.interfaces.{Diagnostic, SimpleReporter}

object Scalac {
  /** The file, line and message of each error. */
  def errors(options: List[String], files: List[String]): List[List[Any]] = {
    val found = List.newBuilder[List[Any]]
    val reporter: SimpleReporter = (said: Diagnostic) =>
      if (said.level == Diagnostic.ERROR) {
        val at = said.position.orElse(null)
        if (at == null) found += List("", 0, said.message)
        else found += List(at.source.name, at.line + 1, said.message)
      }
    new Driver().process((options ::: files).toArray, reporter, null)
    found.result()
  }
}

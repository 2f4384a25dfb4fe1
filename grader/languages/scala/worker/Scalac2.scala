package grader

import scala.tools.nsc.{Global, Settings}
import scala.tools.nsc.reporters.StoreReporter

object Scalac {
  /** The file, line and message of each error. */
  def errors(options: List[String], files: List[String]): List[List[Any]] = {
    val settings = new Settings
    settings.processArguments(options, true)
    val reporter = new StoreReporter
    val compiler = new Global(settings, reporter)
    new compiler.Run().compile(files)
    reporter.infos.toList.filter(_.severity == reporter.ERROR).map { error =>
      if (error.pos.isDefined) List[Any](error.pos.source.file.name, error.pos.line, error.msg)
      else List[Any]("", 0, error.msg)
    }
  }
}

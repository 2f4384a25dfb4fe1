// Everything in this folder compiles under Scala 2.11 and later, and under Scala 3.
package grader

import java.io._

/** One JSON value to a line. Arrays are Lists, objects are Maps, and whole numbers are Longs. */
object Pipes {
  private val requests =
    new BufferedReader(new InputStreamReader(new FileInputStream(FileDescriptor.in), "UTF-8"))
  private val replies = new FileOutputStream(FileDescriptor.out)

  def send(message: Any): Unit = {
    val line = new java.lang.StringBuilder
    Json.write(message, line)
    replies.write(line.append('\n').toString.getBytes("UTF-8"))
  }

  def receive(): Fields = {
    val line = requests.readLine()
    if (line == null) Runtime.getRuntime.halt(0)
    Fields(new Json(line).value())
  }
}

/** A JSON object from the trusted process, whose form can be relied on. */
final case class Fields(json: Any) {
  private val all = json.asInstanceOf[Map[String, Any]]
  def apply(key: String): Any = all.getOrElse(key, null)
  def has(key: String): Boolean = all.contains(key)
  def flag(key: String): Boolean = apply(key) == true
  def text(key: String): String = apply(key).asInstanceOf[String]
  def list(key: String): List[Any] = if (has(key)) Json.list(apply(key)) else Nil
  def fields(key: String): Fields = Fields(apply(key))
  def pairs: List[(String, Any)] = all.toList
}

object Json {
  def list(json: Any): List[Any] = json.asInstanceOf[List[Any]]

  /** What would be read back if it were sent. */
  def reread(json: Any): Any = {
    val line = new java.lang.StringBuilder
    write(json, line)
    new Json(line.toString).value()
  }

  def write(json: Any, out: java.lang.StringBuilder): Unit = json match {
    case text: String => quote(text, out)
    case items: List[_] => writeAll(items, '[', ']', out)
    case fields: Map[_, _] => writeAll(fields.toList, '{', '}', out)
    case (key, value) => write(key, out); out.append(':'); write(value, out)
    case other => out.append(other.asInstanceOf[AnyRef])
  }

  private def writeAll(items: List[Any], open: Char, close: Char, out: java.lang.StringBuilder) = {
    var rest = items
    out.append(open)
    while (rest.nonEmpty) {
      write(rest.head, out)
      rest = rest.tail
      if (rest.nonEmpty) out.append(',')
    }
    out.append(close)
  }

  private def quote(text: String, out: java.lang.StringBuilder): Unit = {
    var at = 0
    out.append('"')
    while (at < text.length) {
      val c = text.charAt(at)
      if (c >= ' ' && c <= '~' && c != '"' && c != '\\') out.append(c)
      else out.append('\\').append('u').append(Integer.toHexString(0x10000 + c).substring(1))
      at += 1
    }
    out.append('"')
  }
}

/** Reads JSON that has no spaces between its tokens. */
final class Json(text: String) {
  private var at = 0

  def value(): Any = text.charAt(at) match {
    case '[' => until(']')
    case '{' => pairs(until('}'), Map.empty)
    case '"' => string()
    case _ => word()
  }

  private def until(close: Char): List[Any] = {
    var items: List[Any] = Nil
    at += 1
    while (text.charAt(at) != close) {
      if (items.nonEmpty) at += 1
      items = value() :: items
    }
    at += 1
    items.reverse
  }

  @annotation.tailrec
  private def pairs(items: List[Any], done: Map[String, Any]): Map[String, Any] = items match {
    case key :: item :: rest => pairs(rest, done.updated(key.toString, item))
    case _ => done
  }

  private def next(): Char = { at += 1; text.charAt(at - 1) }

  private def string(): String = {
    val out = new java.lang.StringBuilder
    at += 1
    while (text.charAt(at) != '"') {
      val c = next()
      out.append(if (c == '\\') escaped(next()) else c)
    }
    at += 1
    out.toString
  }

  private def escaped(c: Char): Char =
    if (c == 'u') { at += 4; Integer.parseInt(text.substring(at - 4, at), 16).toChar }
    else "\b\f\n\r\t\"\\/".charAt("bfnrt\"\\/".indexOf(c.toInt))

  private def word(): Any = {
    val start = at
    while (at < text.length && ",]}".indexOf(text.charAt(at).toInt) < 0) at += 1
    text.substring(start, at) match {
      case "null" => null
      case "true" => true
      case "false" => false
      case n if n.contains(".") || n.contains("e") => java.lang.Double.valueOf(n)
      case n => java.lang.Long.valueOf(n)
    }
  }
}

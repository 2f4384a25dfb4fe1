package grader

import java.io._

/** The standard streams as student code sees them. */
object Streams {
  private val KeptFromCalls = 2000
  /** Shows where the program read a line, as python/worker/whole_program.py does. */
  private val Read = new String(Array(0xe000.toChar, 0xe002.toChar, 0xe001.toChar)).getBytes("UTF-8")

  private val Note = 0.toChar.toString + "grader:"

  private val kept = new ByteArrayOutputStream
  private var room = KeptFromCalls
  private var typed = new ByteArrayInputStream(new Array[Byte](0))
  private var ranOut = false
  private var isProgram = false
  @volatile private var exiting = false

  /** Keeps the start of the output, and passes all of it on to be counted from outside. */
  private object Recorder extends OutputStream {
    var passed = new BufferedOutputStream(new FileOutputStream(FileDescriptor.err))
    def write(byte: Int): Unit = write(Array(byte.toByte), 0, 1)
    override def write(bytes: Array[Byte], from: Int, count: Int): Unit = {
      passed.write(bytes, from, count)
      if (exiting) passed.flush()
      kept.write(bytes, from, Math.max(0, Math.min(count, room - kept.size)))
    }
  }

  /** Gives a line at a time, as a terminal does. */
  private object Keyboard extends InputStream {
    def read(): Int = typed.read()
    override def read(into: Array[Byte], from: Int, most: Int): Int = {
      var count = 0
      while (count < most && typed.available > 0 && (count == 0 || into(from + count - 1) != 10)) {
        into(from + count) = typed.read().toByte
        count += 1
      }
      if (count > 0) Recorder.write(Read)
      else if (most > 0 && isProgram && !ranOut) {
        ranOut = true
        note(Map("ran_out" -> true))
      }
      if (count > 0 || most == 0) count else -1
    }
  }

  /** Must come before the first use of `scala.Console`, which remembers the streams. */
  def install(): Unit = {
    System.setIn(Keyboard)
    System.setOut(new PrintStream(Recorder, false, "UTF-8") { override def close(): Unit = () })
  }

  /** From now on the reply pipe is the standard output of a whole program. */
  def forProgram(input: String): Unit = {
    typed = new ByteArrayInputStream(input.getBytes("UTF-8"))
    isProgram = true
    room = 0
    Recorder.passed = new BufferedOutputStream(new FileOutputStream(FileDescriptor.out))
    // The program's own shutdown hooks run beside this one, and may print after it.
    Runtime.getRuntime.addShutdownHook(new Thread {
      override def run(): Unit = { exiting = true; Recorder.passed.flush() }
    })
  }

  /** Puts a line that is no part of the output between its bytes. */
  def note(fields: Map[String, Any]): Unit = {
    val line = new java.lang.StringBuilder(Note)
    Json.write(fields, line)
    Recorder.write(line.append('\n').toString.getBytes("UTF-8"))
    Recorder.passed.flush()
  }

  def keepEverything(): Unit = room = Int.MaxValue

  /** What was printed since the last time. */
  def collect(): String = {
    Recorder.passed.flush()
    try kept.toString("UTF-8") finally kept.reset()
  }
}

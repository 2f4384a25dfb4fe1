package grader

import java.io.File
import java.net.URLClassLoader

/** The Scala worker: loads a submission, then answers requests until it is killed. */
object Worker {
  private type Reply = Map[String, Any]
  private val Program = "__main__"
  // Several times the JVM's default. Frames shrink as code is compiled, so near the default a
  // deep but finite recursion would overflow on some runs and not on others.
  private val StackBytes = 8L << 20
  private var loaded = Fields(Map.empty)
  private var targets = Map.empty[String, List[Target]]
  private var spare: Array[Byte] = null

  def main(args: Array[String]): Unit = {
    Streams.install()
    val work = new Runnable { def run(): Unit = try start() catch { case _: Throwable => Runtime.getRuntime.halt(1) } }
    new Thread(null, work, "main", StackBytes).start()
  }

  private def start(): Unit = {
    Pipes.send("ready")
    loaded = Pipes.receive()
    Pipes.send(try { load(); Map.empty } catch { case e: Throwable => Map("problem" -> e.toString) })
    // An answer that nobody waits for is left over from a callback that overflowed the stack.
    var request = serve()
    while (!request.has("run")) request = serve()
    val run = request.fields("run")
    if (run.list("dice").nonEmpty) Dice.fix(run.list("dice"), way => Streams.note(Map("drew" -> way)))
    runProgram(run.text("stdin"), run.list("args").map(_.toString).toArray)
  }

  /** Runs none of the student's code: an object is set up when it is first called. */
  private def load(): Unit = {
    val loaders = loaded.list("jars").map(jar => jar -> loaderFor(jar.toString)).toMap
    targets = loaded.fields("functions").pairs.map { pair =>
      val described = Json.list(pair._2).map(Fields(_))
      pair._1 -> described.map(target => new Target(target, loaders(target("jar"))))
    }.toMap
    scala.util.Random.setSeed(0)
    // So that the first call does not pay for loading the library's classes.
    Encode(Decode(List(Map("tuple" -> List(1L, 2L))), Shape.Unknown), Shape.Unknown)
    Mishaps.describe(new Exception, loaded.fields("files"))
    spare = new Array[Byte](1 << 20)
  }

  private def loaderFor(jar: String): ClassLoader =
    new URLClassLoader(Array(new File(jar).toURI.toURL), getClass.getClassLoader)

  /** Answers requests, until the answer to a callback arrives. */
  private def serve(): Fields = {
    var request = Pipes.receive()
    while (request.has("do")) {
      handle(request)
      request = Pipes.receive()
    }
    request
  }

  private def handle(request: Fields): Unit = {
    Encode.take = if (request("take") == null) 10000 else request("take").toString.toInt
    if (request.flag("prints")) Streams.keepEverything()
    request.text("do") match {
      case "calls" if request.has("dice") =>
        for (row <- request.list("calls").map(Json.list)) answer {
          Dice.fix(request.list("dice"), _ => ())
          call(row(0).toString, Json.list(row(1)), Fields(row(2)), request) + ("drew" -> Dice.ways)
        }
      case "calls" =>
        for (row <- request.list("calls").map(Json.list))
          answer(call(row(0).toString, Json.list(row(1)), Fields(row(2)), request))
      case "lookup" => answer(lookup(request.text("name")))
      case _ => answer(act(request.text("action"), request.list("args")))
    }
  }

  def callBack(handle: Any, args: List[Any]): Any = {
    val reply = synchronized {
      Pipes.send(Map("callback" -> List(handle, args, Map.empty)))
      serve()
    }
    val raised = reply.list("raised")
    if (raised.nonEmpty) throw new CallbackError(raised(0).toString, raised(1).toString)
    reply("value")
  }

  /** One of the student's functions, which a test has passed to another of them. */
  def callOwn(name: String, args: List[Any]): Any = {
    val reply = call(name, Json.list(Json.reread(args)), Fields(Map.empty), Fields(Map.empty))
    Json.reread(reply.getOrElse("value", throw new Misfit))
  }

  private def answer(action: => Reply): Unit = {
    val reply = try action catch { case error: Throwable => failed(Mishaps.unwrapped(error)) }
    val printed = Streams.collect()
    Pipes.send(if (printed.isEmpty || reply.contains("limit")) reply else reply + ("printed" -> printed))
  }

  private def failed(error: Throwable): Reply = error match {
    case _: OutOfMemoryError => spare = null; Map("limit" -> "memory")
    case large: TooLarge => Map("limit" -> "result", "printed" -> large.why)
    case full: java.io.IOException if full.getMessage == "File too large" => Map("limit" -> "scratch")
    case _ => Map("raised" -> Mishaps.describe(error, loaded.fields("files")))
  }

  private def unavailable(name: String): Option[Reply] =
    if (loaded.fields("broken").has(name)) Some(Map("raised" -> loaded.fields("broken")(name)))
    else if (targets.contains(name)) None
    else Some(Map("missing" -> loaded.list("names")))

  private def call(name: String, args: List[Any], named: Fields, request: Fields): Reply =
    unavailable(name).getOrElse {
      val replies = targets(name).iterator.map(attempt(_, args, named, request.flag("arguments")))
      replies.find(_.nonEmpty).getOrElse(Map("signature" -> loaded.fields("signatures")(name)))
    }

  /** Empty if the arguments do not fit this one of the overloads. */
  private def attempt(target: Target, args: List[Any], named: Fields, echo: Boolean): Reply =
    try {
      val converted = target.convert(args, named)
      val reply: Reply = Map("value" -> Encode(target.call(converted), target.result))
      if (!echo) reply
      else reply + ("arguments" -> converted.flatMap(_.toList).map(pair => Encode(pair._1, pair._2)))
    } catch {
      case error: Throwable if Mishaps.unwrapped(error).isInstanceOf[Misfit] => Map.empty
    }

  private def lookup(name: String): Reply =
    if (loaded.list("constants").contains(name)) call(name, Nil, Fields(Map.empty), Fields(Map.empty))
    else if (targets.contains(name)) Map("value" -> Map("function" -> name))
    else unavailable(name).get

  /** What a test may do with a function or an object that stayed here. */
  private def act(action: String, args: List[Any]): Reply = {
    val own = if (action == "call") Encode.shapeOf(args.head) else Shape.Unknown
    val values = args.zip(Shape.Unknown :: List.tabulate(args.length)(own(_)))
      .map(pair => Decode(pair._1, pair._2))
    val value = action match {
      case "call" => Functions.call(values.head, values.tail)
      case "eq" => values(0) == values(1)
      case "hash" => values.head.##
      case "str" | "repr" => String.valueOf(values.head)
      case "bool" => true
      case _ => throw new ClassCastException("this value does not support `" + action + "`")
    }
    Map("value" -> Encode(value, own.last))
  }

  /** The JVM then ends by itself, once the program's other threads have. */
  private def runProgram(typed: String, args: Array[String]): Unit = {
    Streams.forProgram(typed)
    Arguments.args = args
    val trouble: Reply =
      if (loaded("program") == null) unavailable(Program).get
      else try { callMain(loaded.fields("program"), args); Map.empty } catch {
        case error: Throwable => Mishaps.unwrapped(error) match {
          case exit: Exit => System.exit(exit.status); Map.empty
          case other => failed(other)
        }
      }
    if (trouble.nonEmpty) {
      Streams.note(trouble)
      System.exit(1)
    }
  }

  /** Converts as Scala 3 does for the parameters of an `@main` function. */
  private def argument(kind: Class[_], args: Array[String], index: Int): Any =
    if (kind.isArray) args
    else if (kind.isInstance(Nil)) args.drop(index).toList
    else if (kind == classOf[Int]) args(index).toInt
    else if (kind == classOf[Long]) args(index).toLong
    else if (kind == classOf[Double]) args(index).toDouble
    else if (kind == classOf[Boolean]) args(index).toBoolean
    else args(index)

  private def callMain(program: Fields, args: Array[String]): Unit = {
    val owner = Class.forName(program.text("owner"), true, loaderFor(program.text("jar")))
    for (main <- owner.getMethods.find(_.getName == program.text("name"))) {
      val arguments = main.getParameterTypes.toList.zipWithIndex.map(pair => argument(pair._1, args, pair._2))
      main.invoke(owner.getField("MODULE$").get(null), Functions.boxed(arguments): _*)
    }
  }
}

package grader

/** What lending.py puts in place of a helper's body, to have the Python reference answer it. */
object Relayed {
  private val shapes = new java.util.concurrent.ConcurrentHashMap[String, Shape]

  /** `own` is the student's body. It is never run, and is there for its type. */
  def apply[A](number: Int, described: String, args: Any*)(own: => A): A = {
    if (!shapes.containsKey(described)) shapes.put(described, Shape.read(new Json(described).value()))
    val shape = shapes.get(described)
    val sent = args.toList.zipWithIndex.map(pair => Encode(pair._1, shape(pair._2)))
    Decode(Worker.callBack(number, sent), shape.last).asInstanceOf[A]
  }
}

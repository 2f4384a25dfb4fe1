package grader

import java.lang.reflect.Method
import scala.reflect.{ClassTag, NameTransformer}

/** One of the student's definitions, called by reflection; see `Target` in targets.py. */
final class Target(described: Fields, loader: ClassLoader) {
  val result: Shape = Shape.read(described("result"))
  private val owner = Class.forName(described.text("owner"), false, loader)
  private val name = NameTransformer.encode(described.text("name"))
  private val parameters = described.list("parameters").map(Fields(_))
  private val own = parameters.filter(!_.flag("passed_on"))
  private val shapes = parameters.map(parameter => Shape.read(parameter("shape")))
  private val methods = methodsCalled(name).filter(_.getParameterCount >= own.length)
  // If setting the object up fails, the JVM gives the cause only the first time.
  private lazy val setUp =
    try Right(owner.getField("MODULE$").get(null))
    catch { case error: Throwable => Left(error) }
  private def instance: AnyRef = setUp.fold(error => throw error, identity)

  // Scala 2 puts the owner's name before that of a private method which a closure uses.
  private def methodsCalled(name: String): List[Method] = {
    val all = (owner.getDeclaredMethods.toList ::: owner.getMethods.toList).distinct
    val found = all.filter(m => m.getName == name || m.getName.endsWith("$$" + name))
    found.foreach(_.setAccessible(true))
    found.sortBy(m => (m.getParameterCount, m.toString))
  }

  /** The arguments as Scala values, each with its shape, or None where a default stands in. */
  def convert(args: List[Any], named: Fields): List[Option[(Any, Shape)]] = {
    val gathers = own.indexWhere(_.flag("repeated"))
    val wires = if (gathers < 0) args else args.take(gathers) :+ args.drop(gathers)
    val keys = parameters.drop(wires.length).map(_.text("keyword"))
    // The keyword `=` asks for a variable, and a `val` is read by calling it with nothing.
    val unknown = named.pairs.exists(pair => pair._1 != "=" && !keys.contains(pair._1))
    if (wires.length > parameters.length || unknown) throw new Misfit
    val supplied = wires.map(Some(_)) ::: keys.map(k => if (named.has(k)) Some(named(k)) else None)
    supplied.zip(shapes).map(pair => pair._1.map(wire => (Decode(wire, pair._2), pair._2)))
  }

  def call(converted: List[Option[(Any, Shape)]]): Any = {
    val values = own.zip(converted).foldLeft(List.empty[Any]) { (earlier, pair) =>
      val value = pair._2.map(_._1).getOrElse(default(pair._1, earlier))
      earlier :+ (if (pair._1.flag("by_name")) () => value else value)
    }
    val method = methods.find(fits(_, values)).getOrElse(throw new Misfit)
    val implicits = method.getParameterTypes.toList.drop(values.length).flatMap(evidence)
    val returned = method.invoke(instance, Functions.boxed(values ::: implicits): _*)
    val first: Any = if (method.getReturnType == Void.TYPE) () else returned
    passOn(first, converted.drop(own.length).flatMap(_.toList).map(_._1))
  }

  /** For `def f(a: Int): Int => Int`, and for a function that is a `val`. */
  private def passOn(value: Any, rest: List[Any]): Any =
    if (rest.isEmpty) value
    else {
      val (now, later) = rest.splitAt(Functions.arity(value))
      passOn(Functions.call(value, now), later)
    }

  private def default(parameter: Fields, earlier: List[Any]): Any = {
    val getters = methodsCalled(name + "$default$" + (earlier.length + 1))
    if (!parameter.flag("optional") || getters.isEmpty) throw new Misfit
    val needed = earlier.take(getters.head.getParameterCount)
    getters.head.invoke(instance, Functions.boxed(needed): _*)
  }

  private def fits(method: Method, values: List[Any]): Boolean = {
    val (kinds, implicits) = method.getParameterTypes.toList.splitAt(values.length)
    implicits.forall(evidence(_).nonEmpty) && kinds.zip(values).forall { pair =>
      val wrapped = java.lang.invoke.MethodType.methodType(pair._1).wrap.returnType
      pair._2 == null || wrapped.isInstance(pair._2)
    }
  }

  /** What the compiler would have passed for `[A: ClassTag]` and `[A: Ordering]`. */
  private def evidence(kind: Class[_]): Option[Any] =
    if (kind == classOf[ClassTag[_]]) Some(ClassTag.AnyRef)
    else if (kind == classOf[Ordering[_]]) Some(Natural)
    else None
}

object Natural extends Ordering[Any] {
  def compare(a: Any, b: Any): Int = a.asInstanceOf[Comparable[Any]].compareTo(b)
}

package grader

import java.lang.reflect.{Array => JavaArray}
import java.math.BigInteger
import scala.util.control.ControlThrowable

/** The form that a value takes; see shapes.py. */
final class Shape(val kind: String, val parts: List[Shape], val asTuple: Boolean) {
  def apply(index: Int): Shape = if (index < parts.length) parts(index) else Shape.Unknown
  def last: Shape = if (parts.isEmpty) Shape.Unknown else parts.last
}

object Shape {
  val Unknown = new Shape("Any", Nil, false)

  def read(json: Any): Shape = {
    val fields = Json.list(json)
    new Shape(fields(0).toString, Json.list(fields(1)).map(read), fields(2) == true)
  }
}

/** An argument cannot be given the type that the student declared. */
final class Misfit extends ControlThrowable
final class DoesNotFit(message: String) extends Exception(message)
final class TooLarge(val why: String) extends ControlThrowable

/** From the wire format to Scala values. */
object Decode {
  def apply(wire: Any, shape: Shape): Any = (shape.kind, wire) match {
    case ("Option", _) => if (wire == null) None else Some(apply(wire, shape(0)))
    case ("Unit", _) => ()
    case (_, fields: Map[_, _]) => tagged(fields.head._1.toString, fields.head._2, shape)
    case (_, items: List[_]) => gather(items, shape, "List")
    case (_, n: java.lang.Long) => whole(BigInteger.valueOf(n.longValue), shape.kind)
    case (_, x: java.lang.Double) => real(x.doubleValue, shape.kind)
    case ("Char", text: String) if text.length == 1 => text.charAt(0)
    case ("String" | "Any", _: String) | ("Boolean" | "Any", _: Boolean) => wire
    case ("List" | "Vector" | "Array", text: String) if shape(0).kind == "Char" =>
      gather(text.toList.map(_.toString), shape, "List")
    case ("Any", null) => None
    case _ => throw new Misfit
  }

  private def tagged(tag: String, content: Any, shape: Shape): Any = tag match {
    case "tuple" => gather(Json.list(content), shape, "Tuple")
    case "array" => apply(Json.list(content)(2), shape)
    case "enum" if Json.list(content)(3) == true => apply(Json.list(content)(4), shape)
    case "generator" => gather(Json.list(content), shape, "Iterator")
    case "set" | "frozenset" => gather(Json.list(content), shape, "Set")
    case "dict" if shape.kind == "Map" || shape.kind == "Any" =>
      val pairs = Json.list(content).map(Json.list)
      pairs.map(pair => (apply(pair(0), shape(0)), apply(pair(1), shape(1)))).toMap
    case "int" => whole(new BigInteger(content.toString.replace("0x", ""), 16), shape.kind)
    case "float" =>
      val text = content.toString.replace("inf", "Infinity").replace("nan", "NaN")
      real(java.lang.Double.parseDouble(text), shape.kind)
    case "decimal" => BigDecimal(content.toString)
    case "callback" if shape.kind == "Function" =>
      Functions.make(shape, Worker.callBack(content, _))
    case "function" if shape.kind == "Function" =>
      Functions.make(shape, Worker.callOwn(content.toString, _))
    case "object" => Encode.keptAs(content)._1
    case _ => throw new Misfit
  }

  private def whole(n: BigInteger, kind: String): Any = kind match {
    case "Int" | "Whole" | "Any" if n.bitLength < 32 => Int.box(n.intValue)
    case "Long" | "Whole" | "Any" if n.bitLength < 64 => Long.box(n.longValue)
    case "BigInt" | "Whole" | "Any" => BigInt(n)
    case "Int" | "Long" => throw new DoesNotFit("the number " + n + " is too large for " + kind)
    case _ => real(n.doubleValue, kind)
  }

  private def real(x: Double, kind: String): Any = kind match {
    case "Double" | "Any" => Double.box(x)
    case "Float" => Float.box(x.toFloat)
    case "BigDecimal" => BigDecimal(x.toString)
    case _ => throw new Misfit
  }

  private def gather(items: List[Any], shape: Shape, natural: String): Any = {
    def decoded = items.map(apply(_, shape(0)))
    (if (shape.kind == "Any") natural else shape.kind) match {
      case "Tuple" if shape.kind == "Any" && (items.length < 2 || items.length > 22) => decoded
      case "Tuple" if shape.kind == "Any" || shape.parts.length == items.length =>
        val values = items.zipWithIndex.map(pair => apply(pair._1, shape(pair._2)))
        val make = Class.forName("scala.Tuple" + items.length).getConstructors()(0)
        make.newInstance(Functions.boxed(values): _*)
      case "List" => decoded
      case "Vector" => decoded.toVector
      case "Set" => decoded.toSet
      case "Iterator" => decoded.iterator
      case "Array" =>
        val array = JavaArray.newInstance(classFor(shape(0)), items.length)
        for (pair <- decoded.zipWithIndex) JavaArray.set(array, pair._2, pair._1)
        array
      case _ => throw new Misfit
    }
  }

  private def classFor(shape: Shape): Class[_] = shape.kind match {
    case "Int" => classOf[Int]
    case "Long" => classOf[Long]
    case "Double" => classOf[Double]
    case "Float" => classOf[Float]
    case "Char" => classOf[Char]
    case "Boolean" => classOf[Boolean]
    case "String" => classOf[String]
    case "Option" => classOf[Option[_]]
    case "BigInt" | "BigDecimal" => Class.forName("scala.math." + shape.kind)
    case "Tuple" => Class.forName("scala.Tuple" + shape.parts.length)
    case "List" | "Vector" | "Set" | "Map" =>
      Class.forName("scala.collection.immutable." + shape.kind)
    case "Array" => JavaArray.newInstance(classFor(shape(0)), 0).getClass
    case _ => classOf[AnyRef]
  }
}

object Encode {
  val MostItems = 1000000
  val MostDepth = 100
  /** Whatever is not plain data stays here, and travels as its number. */
  val kept = new java.util.ArrayList[(Any, Shape)]
  var take = 10000

  def keptAs(content: Any): (Any, Shape) = kept.get(Json.list(content).head.toString.toInt)

  /** Of a kept function, which says how its arguments are converted. */
  def shapeOf(handle: Any): Shape = keptAs(Fields(handle)("object"))._2

  def apply(value: Any, shape: Shape): Any = new Encode().any(value, shape, 0)
}

/** From Scala values to the wire format. */
final class Encode {
  private var room = Encode.MostItems

  def any(value: Any, shape: Shape, depth: Int): Any = value match {
    case null => opaque(value, "null")
    case None | _: scala.runtime.BoxedUnit => null
    case Some(inner) if shape.kind == "Option" => any(inner, shape(0), depth)
    case Some(inner) if shape.kind == "Any" => any(inner, shape, depth)
    case Some(_) => opaque(value, "Some(...)")
    case _ if shape.kind == "Option" => any(value, shape(0), depth)
    case _: String | _: Boolean | _: Int | _: Long | _: Short | _: Byte => value
    case c: Char => c.toString
    case n: BigInt => whole(n.bigInteger)
    case n: BigInteger => whole(n)
    case x: Double => real(x)
    case x: Float => real(x.toDouble)
    case x: BigDecimal => if (shape.kind == "Double") real(x.toDouble) else tag("decimal", x.toString)
    case pairs: collection.Map[_, _] =>
      val pair = new Shape("Tuple", List(shape(0), shape(1)), false)
      val encoded = items(pairs.iterator, _ => pair, depth)
      tag("dict", encoded.map(entry => Fields(entry)("tuple")))
    case set: collection.Set[_] => tag("set", items(set.iterator, _ => shape(0), depth))
    case rest: Iterator[_] => generated("generator", rest, shape, depth)
    case all: Iterable[_] if isLazy(all) => generated("stream", all.iterator, shape, depth)
    case all: Iterable[_] => sequence(all.iterator, shape, depth)
    case array: Array[_] =>
      val all = Iterator.range(0, JavaArray.getLength(array)).map(JavaArray.get(array, _))
      sequence(all, shape, depth)
    case fields: Product if shape.kind == "Tuple" || isTuple(fields) =>
      tag("tuple", items(fields.productIterator, part(shape), depth))
    case _ if Functions.arity(value) >= 0 => opaque(value, "<function>", shape)
    case _ => opaque(value, "<" + Mishaps.simpleName(value.getClass) + " object>")
  }

  private def isTuple(value: Any) = value.getClass.getName.startsWith("scala.Tuple")

  private def isLazy(value: Any) = {
    val name = value.getClass.getName
    name.contains(".Stream") || name.contains(".LazyList")
  }

  private def part(shape: Shape): Int => Shape = n => shape(if (shape.kind == "Tuple") n else 0)

  private def tag(name: String, content: Any): Any = Map.empty[String, Any].updated(name, content)

  private def sequence(all: Iterator[Any], shape: Shape, depth: Int): Any = {
    val encoded = items(all, part(shape), depth)
    if (shape.asTuple) tag("tuple", encoded) else encoded
  }

  private def generated(name: String, all: Iterator[Any], shape: Shape, depth: Int): Any =
    tag(name, items(all.take(Encode.take), part(shape), depth))

  private def items(all: Iterator[Any], shapeOf: Int => Shape, depth: Int): List[Any] = {
    if (depth >= Encode.MostDepth)
      throw new TooLarge("it contains itself or is nested more than 100 deep")
    var done: List[Any] = Nil
    var count = 0
    while (all.hasNext) {
      room -= 1
      if (room < 0) throw new TooLarge("it holds more than 1,000,000 items")
      done = any(all.next(), shapeOf(count), depth + 1) :: done
      count += 1
    }
    done.reverse
  }

  private def whole(n: BigInteger): Any = if (n.bitLength < 63) n else tag("int", n.toString(16))

  private def real(x: Double): Any =
    if (x.isNaN || x.isInfinite) tag("float", x.toString) else Double.box(x)

  private def opaque(value: Any, text: String, shape: Shape = Shape.Unknown): Any = {
    Encode.kept.add((value, if (shape.kind == "Function") shape else Shape.Unknown))
    tag("object", List[Any](Encode.kept.size - 1, text))
  }
}

/** Functions as values, in both directions. */
object Functions {
  private val MostArguments = 5

  def boxed(values: List[Any]): Array[AnyRef] = values.asInstanceOf[List[AnyRef]].toArray

  def arity(value: Any): Int =
    (0 to MostArguments).indexWhere(n => Class.forName("scala.Function" + n).isInstance(value))

  def call(function: Any, arguments: List[Any]): Any = {
    if (arity(function) != arguments.length) throw new Misfit
    val kind = Class.forName("scala.Function" + arguments.length)
    kind.getMethods.filter(_.getName == "apply")(0).invoke(function, boxed(arguments): _*)
  }

  /** One whose results come from `answer`, which works in the wire format. */
  def make(shape: Shape, answer: List[Any] => Any): Any = {
    def ask(arguments: Any*): Any = {
      val sent = arguments.toList.zipWithIndex.map(pair => Encode(pair._1, shape(pair._2)))
      Decode(answer(sent), shape.last)
    }
    shape.parts.length - 1 match {
      case 0 => () => ask()
      case 1 => (a: Any) => ask(a)
      case 2 => (a: Any, b: Any) => ask(a, b)
      case 3 => (a: Any, b: Any, c: Any) => ask(a, b, c)
      case 4 => (a: Any, b: Any, c: Any, d: Any) => ask(a, b, c, d)
      case 5 => (a: Any, b: Any, c: Any, d: Any, e: Any) => ask(a, b, c, d, e)
      case _ => throw new Misfit
    }
  }
}

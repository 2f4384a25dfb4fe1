package grader

/** Makes `scala.util.Random` give the rolls that a check has fixed, as python/worker/dice.py does. */
object Dice extends java.util.Random(0) {
  private var rolls = Vector.empty[List[Any]]
  private var used = 0
  private var report: String => Unit = null
  var ways = List.empty[String]

  /** Starts again from the first roll. `report` is told once of each way of drawing. */
  def fix(fixed: List[Any], onWay: String => Unit): Unit = {
    rolls = fixed.map(Json.list).toVector
    used = 0
    ways = Nil
    report = onWay
    if (rolls.nonEmpty) {
      val generator = classOf[scala.util.Random].getDeclaredField("self")
      generator.setAccessible(true)
      generator.set(scala.util.Random, this)
    }
  }

  private def note(way: String): Unit =
    if (!ways.contains(way)) { ways = way :: ways; report(way) }

  private def number(index: Int): Double =
    rolls(used % rolls.length)(index).asInstanceOf[Number].doubleValue

  override def nextDouble(): Double = {
    val fraction = if (number(1) == 0) number(0) else (number(0) + 0.5) / number(1)
    used += 1
    note("fixed")
    fraction
  }

  override def nextFloat(): Float = nextDouble().toFloat
  override def nextBoolean(): Boolean = nextInt(2) == 0

  override def nextInt(size: Int): Int =
    if (size > 0 && (number(1) == 0 || number(1) == size)) (nextDouble() * size).toInt
    else super.nextInt(size)

  /** Every other draw comes down to this. */
  override protected def next(bits: Int): Int = { note("next"); super.next(bits) }
  override def nextGaussian(): Double = { note("nextGaussian"); super.nextGaussian() }
}

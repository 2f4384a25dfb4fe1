// Part 2: one tour.
object Part2 {
  import Part1._

  @annotation.tailrec
  def first(xs: List[Pos], f: Pos => Option[Path]): Option[Path] = xs match {
    case Nil => None
    case x :: rest =>
      val result = f(x)
      if (result.isDefined) result else first(rest, f)
  }

  def first_tour(dim: Int, path: Path): Option[Path] =
    if (path.length == dim * dim) Some(path)
    else first(legal_moves(dim, path, path.head), x => first_tour(dim, x :: path))
}

object CW7b {
  import CW7a._

  def first(xs: List[Pos], f: Pos => Option[Path]): Option[Path] =
    if (xs.isEmpty) None
    else if (f(xs.head) != None) f(xs.head)
    else first(xs.tail, f)

  def first_tour(dim: Int, path: Path): Option[Path] = ???
}

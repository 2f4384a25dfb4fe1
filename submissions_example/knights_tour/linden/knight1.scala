object CW7a {
  type Pos = (Int, Int)
  type Path = List[Pos]

  def is_legal(dim: Int, path: Path, x: Pos): Boolean =
    (0 until dim).contains(x._1) && (0 until dim).contains(x._2) && path.forall(_ != x)

  def legal_moves(dim: Int, path: Path, x: Pos): List[Pos] = {
    val across = List(1, 2, 2, 1, -1, -2, -2, -1).map(_ + x._1)
    val up = List(2, 1, -1, -2, -2, -1, 1, 2).map(_ + x._2)
    across.zip(up).filter(p => is_legal(dim, path, p))
  }

  def count_tours(dim: Int, path: Path): Int =
    if (path.length == dim * dim) 1
    else legal_moves(dim, path, path.head).foldLeft(0)((n, x) => n + count_tours(dim, x :: path))

  def enum_tours(dim: Int, path: Path): List[Path] = ???
}

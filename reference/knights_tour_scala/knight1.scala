// Part 1: every tour. Paths are newest square first.
object Part1 {
  type Pos = (Int, Int)
  type Path = List[Pos]

  val clockwise = List((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))

  def is_legal(dim: Int, path: Path, x: Pos): Boolean =
    0 <= x._1 && x._1 < dim && 0 <= x._2 && x._2 < dim && !path.contains(x)

  def legal_moves(dim: Int, path: Path, x: Pos): List[Pos] =
    clockwise.map(step => (x._1 + step._1, x._2 + step._2)).filter(is_legal(dim, path, _))

  def count_tours(dim: Int, path: Path): Int =
    if (path.length == dim * dim) 1
    else legal_moves(dim, path, path.head).map(x => count_tours(dim, x :: path)).sum

  def enum_tours(dim: Int, path: Path): List[Path] =
    if (path.length == dim * dim) List(path)
    else legal_moves(dim, path, path.head).flatMap(x => enum_tours(dim, x :: path))
}

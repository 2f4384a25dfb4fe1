object M4a {
  type Pos = (Int, Int)
  type Path = List[Pos]

  val moves = List((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))

  def is_legal(dim: Int, path: Path, x: Pos): Boolean =
    !(x._1 < 0 || x._2 < 0 || x._1 >= dim || x._2 >= dim || path.contains(x))

  def legal_moves(dim: Int, path: Path, x: Pos): List[Pos] =
    for (m <- moves; p = (x._1 + m._1, x._2 + m._2) if is_legal(dim, path, p)) yield p

  def count_tours(dim: Int, path: Path): Int = {
    var total = if (path.length == dim * dim) 1 else 0
    for (x <- legal_moves(dim, path, path.head)) total += count_tours(dim, x :: path)
    total
  }

  def enum_tours(dim: Int, path: Path): List[Path] =
    if (path.length == dim * dim) path :: Nil
    else legal_moves(dim, path, path.head).map(x => enum_tours(dim, x :: path)).flatten

  def first(xs: List[Pos], f: Pos => Option[Path]): Option[Path] =
    xs.foldLeft(Option.empty[Path])((found, x) => found.orElse(f(x)))

  def first_tour(dim: Int, path: Path): Option[Path] =
    if (path.length == dim * dim) Some(path)
    else first(legal_moves(dim, path, path.head), x => first_tour(dim, x :: path))

  def ordered_moves(dim: Int, path: Path, x: Pos): List[Pos] =
    legal_moves(dim, path, x).sortBy(p => legal_moves(dim, path, p).length)

  def first_tour_heuristic(dim: Int, path: Path): Option[Path] = {
    if (path.length == dim * dim) return Some(path)
    first(ordered_moves(dim, path, path.head), x => first_tour_heuristic(dim, x :: path))
  }

  def main(args: Array[String]): Unit = println(first_tour(5, List((0, 0))))
}

// Part 3: Warnsdorf's rule, which goes first where there are fewest ways on.
object Part3 {
  import Part1._
  import Part2.first

  def ordered_moves(dim: Int, path: Path, x: Pos): List[Pos] =
    legal_moves(dim, path, x).sortBy(move => legal_moves(dim, path, move).length)

  def first_closed_tour_heuristic(dim: Int, path: Path): Option[Path] =
    if (path.length < dim * dim)
      first(ordered_moves(dim, path, path.head), x => first_closed_tour_heuristic(dim, x :: path))
    else if (legal_moves(dim, Nil, path.head).contains(path.last)) Some(path)
    else None

  def first_tour_heuristic(dim: Int, path: Path): Option[Path] = {
    @annotation.tailrec
    def search(untried: List[Path]): Option[Path] = untried match {
      case Nil => None
      case tour :: _ if tour.length == dim * dim => Some(tour)
      case part :: rest => search(ordered_moves(dim, part, part.head).map(_ :: part) ::: rest)
    }
    search(List(path))
  }
}

type Pos = (Int, Int)
type Path = List[Pos]

def is_legal(dim: Int, path: Path)(x: Pos): Boolean = x match {
  case (a, b) => a >= 0 && b >= 0 && a < dim && b < dim && !path.contains(x)
}

def legal_moves(dim: Int, path: Path, x: Pos): List[Pos] = {
  val jumps = List((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
  (for ((a, b) <- jumps) yield (x._1 + a, x._2 + b)).filter(is_legal(dim, path))
}

// No var and no return: stop at the first result.
def first(xs: List[Pos], f: Pos => Option[Path]): Option[Path] = xs match {
  case Nil => None
  case x :: rest => f(x).orElse(first(rest, f))
}

def ordered_moves(dim: Int, path: Path, x: Pos): List[Pos] =
  legal_moves(dim, path, x).sortBy(legal_moves(dim, path, _).size)

def first_closed_tour_heuristics(dim: Int, path: Path): Option[Path] =
  if (path.size < dim * dim)
    first(ordered_moves(dim, path, path.head), x => first_closed_tour_heuristics(dim, x :: path))
  else Some(path).filter(tour => legal_moves(dim, Nil, tour.last).contains(tour.head))

def search(dim: Int, paths: List[Path]): Option[Path] = paths match {
  case Nil => None
  case path :: others =>
    if (path.size == dim * dim) Some(path)
    else search(dim, ordered_moves(dim, path, path.head).map(_ :: path) ++ others)
}

def first_tour_heuristics(dim: Int, path: Path): Option[Path] = search(dim, List(path))

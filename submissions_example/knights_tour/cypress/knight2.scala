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

def first_tour(dim: Int, path: Path): Option[Path] =
  if (path.size == dim * dim) Some(path)
  else first(legal_moves(dim, path, path.head), x => first_tour(dim, x :: path))

println(first_tour(12, List((0, 0))))

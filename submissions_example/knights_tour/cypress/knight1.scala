type Pos = (Int, Int)
type Path = List[Pos]

def is_legal(dim: Int, path: Path)(x: Pos): Boolean = x match {
  case (a, b) => a >= 0 && b >= 0 && a < dim && b < dim && !path.contains(x)
}

def legal_moves(dim: Int, path: Path, x: Pos): List[Pos] = {
  val jumps = List((1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2))
  (for ((a, b) <- jumps) yield (x._1 + a, x._2 + b)).filter(is_legal(dim, path))
}

def enum_tours(dim: Int, path: Path): List[Path] =
  if (path.size == dim * dim) List(path)
  else for (x <- legal_moves(dim, path, path.head); tour <- enum_tours(dim, x :: path)) yield tour

def count_tours(dim: Int, path: Path): Int = enum_tours(dim, path).size

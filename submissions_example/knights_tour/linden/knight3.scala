object CW7c {
  import CW7a._

  def ordered_moves(dim: Int, path: Path, x: Pos): List[Pos] =
    legal_moves(dim, path, x).map(p => legal_moves(dim, path, p).length).sorted
}

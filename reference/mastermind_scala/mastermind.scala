// Mastermind: scoring a guess, and Knuth's way of cracking any code in five.
object Mastermind {
  type Code = List[Int]
  type Pegs = (Int, Int)

  val numbers = (1 to 6).toList
  val codes =
    for (a <- numbers; b <- numbers; c <- numbers; d <- numbers) yield new Bits(List(a, b, c, d))

  // A code as bits: each number with its place, and each number with which copy of it this is.
  // Two codes then share a bit for each peg, and no number can match twice.
  class Bits(val code: Code) {
    val places = code.indices.map(at => 1 << (4 * code(at) + at)).sum
    val copies = code.indices.map(at => 1 << (4 * code(at) + code.take(at).count(_ == code(at)))).sum
    def black(guess: Bits): Int = Integer.bitCount(places & guess.places)
    def white(guess: Bits): Int = Integer.bitCount(copies & guess.copies) - black(guess)
    def pegs(guess: Bits): Pegs = (black(guess), white(guess))
  }

  def score(secret: Code, guess: Code): Pegs = new Bits(secret).pegs(new Bits(guess))

  // The guess whose worst answer leaves the fewest secrets; on a tie, one that might win.
  def bestGuess(possible: List[Bits]): Bits = codes.minBy { guess =>
    val answers = new Array[Int](21)
    for (secret <- possible) answers(5 * secret.black(guess) + secret.white(guess)) += 1
    (answers.max, answers(20) == 0)
  }

  def solve(ask: Code => Pegs): Code = {
    def play(guess: Bits, possible: List[Bits]): Code = ask(guess.code) match {
      case (4, 0) => guess.code
      case answer =>
        val left = possible.filter(_.pegs(guess) == answer)
        play(bestGuess(left), left)
    }
    play(new Bits(List(1, 1, 2, 2)), codes)
  }
}

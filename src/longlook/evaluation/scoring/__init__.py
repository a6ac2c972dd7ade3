"""How well it went: the mark for one answer, the `Result` that keeps it, and the figures over many."""

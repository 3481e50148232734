"""From the lattice to verdicts, scores and results."""

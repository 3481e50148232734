"""Which of several texts was said. Every path covers every frame, so their scores compare."""

from dataclasses import replace

import numpy as np

from accentor.lattice.text_graph import TextGraph
from accentor.lattice.tracker import Tracker

_UNSAID_WORD = -3.0  # a log weight: "tea" is not the start of "tea with milk"
_ERROR_COSTS = 0.5  # or a word said badly would fit no better than any other word
_BEAM = 18.0  # narrower than a tracker's, since errors cost less


class Contender(Tracker):
    def __init__(self, graph: TextGraph) -> None:
        arcs = graph.arcs.copy()
        arcs["weight"][arcs["weight"] < 0] *= _ERROR_COSTS
        super().__init__(replace(graph, arcs=arcs), _BEAM)

    def score(self, ended: bool) -> float:
        """The log score of the best path: so far, or if the speech has `ended`."""
        scores, gaps = self._state.scores[:, 0], self._graph.gaps
        if not ended:
            return float(scores.max())
        last = len(gaps) - 2
        next_tokens = np.searchsorted(gaps, np.arange(len(scores)), side="left")
        return float((scores + _UNSAID_WORD * np.maximum(last - next_tokens, 0)).max())

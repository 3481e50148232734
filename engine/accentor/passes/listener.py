"""What both passes do: follow the reader through recent frames, and analyse words on request."""

from accentor.lattice.frames import Frames, FrameWindow
from accentor.lattice.reading import Attempt, Reading, read_path
from accentor.lattice.text_graph import TextGraph
from accentor.lattice.tracker import Tracker
from accentor.scoring.analysis import Analyser, Analysis

_SLACK = 30  # frames kept before the horizon, where a word's boundary may yet move
_SHORTEST_ADDITION = 4  # frames


class Listener:
    def __init__(self, text: TextGraph, analyser: Analyser) -> None:
        self.text, self._analyser = text, analyser
        self.tracker, self.window = Tracker(text), FrameWindow()
        self.horizon = 0
        """What lies before this frame is settled."""

    def hear(self, frames: Frames) -> None:
        self.window.extend(frames)
        self.tracker.advance(frames.table, self.window.start)

    def read(self, ended: bool = False) -> Reading:
        """The best reading of what is not settled."""
        path = self.tracker.path(self.window.start + 1, ended)
        reading = read_path(path, self.text)
        return reading._replace(
            attempts=[each for each in reading.attempts if each.mostly_after(self.horizon)],
            additions=[
                each
                for each in reading.additions
                if each.end > self.horizon and each.end - each.start >= _SHORTEST_ADDITION
            ],
        )

    def settle(self, frame: int) -> None:
        self.horizon = max(self.horizon, frame)
        self.window.drop_before(self.horizon - _SLACK)

    def analyse(self, attempt: Attempt, previous: Analysis | None) -> Analysis:
        return self._analyser(attempt, previous, self.text, self.window)

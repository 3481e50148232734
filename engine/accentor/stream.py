"""One recording as it arrives. A stream holds everything that changes."""

from collections import deque
from collections.abc import Sequence

from msgspec.structs import replace

from accentor.acoustic.adapter import Adapted
from accentor.acoustic.encoder import FILE_BATCH, Encoder, Memory
from accentor.acoustic.frames import Observer
from accentor.acoustic.talker import MeanState
from accentor.arrays import Floats, Ints
from accentor.assessment.assessor import Assessor
from accentor.assessment.endpoint import has_finished
from accentor.audio.quality import QualityMeter
from accentor.audio.segmenter import Chunk, Cut, Segmenter
from accentor.pack import Models
from accentor_protos.events import Cancelled, Event, Started, Utterance
from accentor_protos.requests import Options


class Stream:
    """Made by `Engine.stream`. For one thread at a time.

    `feed` and `finish` are all that most callers need. A server shares its time out itself: it
    has streams `accept` audio or `close`, and then `step` while they are `ready`.
    """

    def __init__(
        self, segmenter: Segmenter, models: Models, assessor: Assessor, options: Options
    ) -> None:
        self._segmenter, self._models, self._assessor = segmenter, models, assessor
        self._endpoint = options.endpoint
        self._memory, self._observer = Memory(), Observer(models.acoustic)
        self._quality, self._mean_state = QualityMeter(), MeanState()
        self._cuts: deque[Cut] = deque()
        self._encoded: deque[Adapted] = deque()
        self.started = Started(at=0.0, words=assessor.expected())
        self._unsent: list[Event] = [self.started]
        self.ended = False
        """The last event has been given; later input is ignored."""
        self.at = 0.0
        """Seconds of audio processed."""

    def step(self) -> list[Event]:
        """Take one block of audio through every stage."""
        if not self._encoded:
            encode_together(self._models.acoustic.encoder, [self], blocks=1)
        cut, events = self._cuts.popleft(), []
        self.at = cut.at
        if cut.block:
            self._quality.add(cut.block)
        for chunk in cut.chunks:
            look = self._observer.observe(chunk, self._encoded.popleft())
            self._mean_state.hear(look)
            events += self._assessor.hear(look, cut.at)
        if cut.phrase:
            events += self._assessor.close_phrase(cut.phrase, cut.at)
        if not cut.block or (self._endpoint and has_finished(self._assessor.progress(), cut.at)):
            events += self._end()
        return events

    def feed(self, samples: Floats | Ints) -> list[Event]:
        """`samples` is int16, or float at full scale 1; (samples,) or (samples, channels).

        Bad samples raise an error and leave the stream as it was.
        """
        self.accept(samples)
        return self._drain()

    def finish(self) -> list[Event]:
        """No more audio will come. The last event is the `utterance`."""
        self.close()
        return self._drain()

    def cancel(self) -> list[Event]:
        was_open, self.ended = not self.ended, True
        return [Cancelled(at=self.at)] if was_open else []

    def accept(self, samples: Floats | Ints) -> None:
        if not self.ended:
            self._segmenter.accept(samples)

    def close(self) -> None:
        self._segmenter.close()

    @property
    def ready(self) -> bool:
        return not self.ended and bool(self._cuts or self._segmenter.waiting)

    def _drain(self) -> list[Event]:
        events, self._unsent = self._unsent, []
        while self.ready:
            if not self._cuts:
                encode_together(self._models.acoustic.encoder, [self], FILE_BATCH)
            events += self.step()
        return events

    def _end(self) -> list[Event]:
        self.ended = True
        duration = min(self._segmenter.seconds, self.at)
        quality = self._quality.report(self._mean_state.shows_talker(self._models.talker))
        events, result = self._assessor.finish(duration, quality, self.at)
        result = replace(result, expert_calibrated=self._models.expert_calibrated)
        return [*events, Utterance(at=self.at, result=result)]

    def _unencoded(self, blocks: int) -> list[tuple[Chunk, Memory, deque[Adapted]]]:
        """The chunks of the next blocks, each with its memory and the queue for its frames."""
        while len(self._cuts) < blocks and self._segmenter.waiting:
            self._cuts.append(self._segmenter.next_cut())
        chunks = [chunk for cut in self._cuts for chunk in cut.chunks]
        return [(chunk, self._memory, self._encoded) for chunk in chunks[len(self._encoded) :]]


def encode_together(encoder: Encoder, streams: Sequence[Stream], blocks: int) -> None:
    if wanted := [each for stream in streams for each in stream._unencoded(blocks)]:
        chunks, memories, queues = zip(*wanted, strict=True)
        for queue, adapted in zip(queues, encoder.encode(chunks, memories), strict=True):
            queue.append(adapted)

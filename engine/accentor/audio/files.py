"""Audio files, in any container and codec that FFmpeg reads."""

import re
from collections.abc import Iterator
from io import BufferedRandom, BufferedReader
from itertools import groupby
from os import PathLike

import av
import numpy as np

from accentor.arrays import Floats
from accentor.audio.endings import ends_inside_ogg_page, was_piped
from accentor.audio.intake import Intake
from accentor_protos.errors import AccentorError

OpenFile = BufferedReader | BufferedRandom

# FFmpeg would try every codec on a plain WAV's first 32 packets, which costs more than decoding it.
_OPTIONS = {"protocol_whitelist": "none", "max_probe_packets": "3"}
_PIECE = 32_768  # samples
_TRUNCATED_BELOW = 0.9  # of the declared length; codecs pad and trim a little
_TRUNCATED_BY = 0.25  # seconds
_MP3_TAG = re.compile(rb"ID3|TAG")
_CLOCK = re.compile(r"(\d+):(\d+):(\d+\.?\d*)")


class AudioFile:
    """Iterate for pieces of shape (samples, channels), full scale 1, at `rate`."""

    def __init__(self, source: str | PathLike[str] | OpenFile, name: str | None = None) -> None:
        """An open file must be at its start, and is closed with this. `name` is for messages."""
        self._name = name or source
        try:
            # A file object, so that FFmpeg never takes a name for a URL.
            self._file = source if isinstance(source, OpenFile) else open(source, "rb")  # noqa: SIM115
        except OSError as error:
            raise self._unreadable(error.strerror) from error
        try:
            if not (start := self._file.peek(8)):
                raise ValueError("the file is empty")
            self._piped = was_piped(start)
            if start.startswith(b"OggS") and self._file.seekable():
                if ends_inside_ogg_page(self._file):
                    raise ValueError("it is truncated")
                self._file.seek(0)
            self._container = av.open(self._file, "r", options=_OPTIONS, metadata_errors="ignore")
            if not self._container.streams.audio:
                raise ValueError("it holds no audio")
        except (av.FFmpegError, OSError, ValueError) as error:
            self._file.close()
            invalid = isinstance(error, av.FFmpegError)
            raise self._unreadable(
                "it is not audio, or is truncated" if invalid else error
            ) from error
        best = self._container.streams.best("audio")  # the one that a player would choose
        if not isinstance(best, av.AudioStream) or not best.codec_context:
            self.__exit__()
            raise self._unreadable("its audio is in a codec that FFmpeg cannot decode")
        self._stream = best
        self.rate: int = self._stream.rate
        self.channels: int = self._stream.channels

    @property
    def declared_seconds(self) -> float:
        """The length that the file's header states; 0 if it states none."""
        container, stream = self._container, self._stream
        # With no header, FFmpeg guesses from the first frames' bit rate. An MP3's sets a delay.
        guessed = container.format.name in ("aac", "mp3") and not stream.start_time
        if guessed or self._piped:
            return 0.0
        if stream.duration and stream.time_base:
            return float(stream.duration * stream.time_base)
        if clock := _CLOCK.fullmatch(stream.metadata.get("DURATION", "")):  # Matroska's
            hours, minutes, seconds = map(float, clock.groups())
            begins = float((stream.start_time or 0) * (stream.time_base or 0))
            return 3600 * hours + 60 * minutes + seconds - begins
        return (container.duration or 0) / av.time_base if len(container.streams) == 1 else 0.0

    def __enter__(self) -> "AudioFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()
        self._file.close()

    def __iter__(self) -> Iterator[Floats]:
        decoded, self._joined = 0, False
        try:
            for piece in self._pieces():
                decoded += piece.samples
                yield np.asarray(piece.to_ndarray(), np.float32).reshape(-1, self.channels)
        except (av.FFmpegError, ValueError) as error:
            raise self._unreadable(f"it is damaged: {getattr(error, 'strerror', error)}") from error
        # The length of joined MP3s is a guess from the first one's bit rate.
        seconds, declared = decoded / self.rate, 0 if self._joined else self.declared_seconds
        if seconds < min(declared * _TRUNCATED_BELOW, declared - _TRUNCATED_BY):
            raise self._unreadable(f"it is truncated: {seconds:.1f} s of {declared:.1f} s")

    def _pieces(self) -> Iterator[av.AudioFrame]:
        """Joined files may differ in rate and channels; each is brought to the first's."""
        layout = self._stream.layout
        runs = groupby(self._frames(), lambda f: (f.format.name, f.layout.name, f.rate))
        for _, frames in runs:
            to_float = av.AudioResampler("flt", layout, self.rate, frame_size=_PIECE)
            for frame in frames:
                yield from to_float.resample(frame)
            yield from to_float.resample(None)

    def _frames(self) -> Iterator[av.AudioFrame]:
        container = self._container.format.name
        # FFmpeg takes the short last packet of a piped file for a corrupt one.
        flags_are_true = container != "caf" and self.declared_seconds
        for packet in self._container.demux(self._stream):
            if packet.is_corrupt and flags_are_true:
                raise self._unreadable("it is truncated or damaged")
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                if container != "mp3":  # where padding, or a tag between two files, is a packet
                    raise
                self._joined |= bool(_MP3_TAG.search(bytes(packet)))

    def _unreadable(self, cause: object) -> AccentorError:
        return AccentorError("bad_audio", f"cannot read {self._name}: {cause}")


def read_blocks(audio: str | PathLike[str]) -> Iterator[Floats]:
    """Each is (BLOCK, channels), at 16 kHz."""
    with AudioFile(audio) as file:
        intake = Intake(file.rate, file.channels)
        for piece in file:
            yield from intake.push(piece)
    yield from intake.flush()

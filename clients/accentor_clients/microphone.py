"""The microphone, through PortAudio."""

import queue
from collections.abc import Iterator
from types import ModuleType
from typing import Any, Self

from accentor_clients.tutoring import Block
from accentor_protos.errors import AccentorError

_BLOCK_SECONDS = 0.04
_BACKLOG_SECONDS = 60  # beyond this the engine is hopelessly behind, and audio is dropped
_SILENT_DEVICE_SECONDS = 10
_ADVICE = "Plug one in, pick one from --list-devices with --device, or play a recording with --file"


class Microphone:
    """Records within `with`. Iterate for blocks at the device's own `rate`: some take no other."""

    def __init__(self, device: str | None = None) -> None:
        """`device` is a number from `list_microphones`, or part of a name."""
        self._audio = _sounddevice()
        choice = int(device) if device and device.isdecimal() else device
        try:
            self._device = self._audio.query_devices(choice, "input")
        except (self._audio.PortAudioError, ValueError, OverflowError) as error:
            raise AccentorError("bad_audio", f"no microphone ({error}). {_ADVICE}") from error
        self.rate = round(self._device["default_samplerate"])
        self.channels: int = min(
            self._device["max_input_channels"], 2
        )  # either may be the live one
        self.lost_audio = False

    def __enter__(self) -> Self:
        self._blocks: queue.Queue[Block] = queue.Queue(round(_BACKLOG_SECONDS / _BLOCK_SECONDS))
        self.lost_audio = False
        try:
            self._stream = self._audio.InputStream(
                device=self._device["index"],
                samplerate=self.rate,
                channels=self.channels,
                blocksize=round(self.rate * _BLOCK_SECONDS),
                dtype="float32",
                callback=self._receive,
            )
            self._stream.start()
        except self._audio.PortAudioError as error:
            message = f"cannot open {self._device['name']} ({error}). {_ADVICE}"
            raise AccentorError("bad_audio", message) from error
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def __iter__(self) -> Iterator[Block]:
        try:
            while True:
                yield self._blocks.get(timeout=_SILENT_DEVICE_SECONDS)
        except queue.Empty:
            message = f"{self._device['name']} has stopped sending audio; is it still plugged in?"
            raise AccentorError("bad_audio", message) from None

    def _receive(self, block: Block, _frames: int, _time: object, status: Any) -> None:
        """On PortAudio's thread, which must not wait and reuses `block`."""
        self.lost_audio |= status.input_overflow
        try:
            self._blocks.put_nowait(block.copy())
        except queue.Full:
            self.lost_audio = True


def list_microphones() -> list[str]:
    audio = _sounddevice()
    default = audio.default.device[0]
    lines = [
        f"{device['index']:3}  {device['name']}, {device['default_samplerate']:.0f} Hz"
        + " (default)" * (device["index"] == default)
        for device in audio.query_devices()
        if device["max_input_channels"]
    ]
    if not lines:
        raise AccentorError("bad_audio", "no microphone. Plug one in, or use --file")
    return lines


def _sounddevice() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise AccentorError(
            "bad_audio",
            "the microphone needs PortAudio (on Debian or Ubuntu: apt install libportaudio2). "
            "`accentor web` and --file work without it",
        ) from error
    return sounddevice

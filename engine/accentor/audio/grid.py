"""The fixed grid that every stage counts on, whatever the size of the chunks that arrive."""

RATE = 16_000
FRAME = 320
"""Samples between observations: 20 ms."""
BLOCK_FRAMES = 12
BLOCK = BLOCK_FRAMES * FRAME
"""Samples in one step: 240 ms."""
TAIL_FRAMES = 6
"""A block's last frames lack what follows them, so they are encoded again with the next."""
HISTORY = 720
"""Earlier samples that a block's first frame needs; no frame needs later ones."""
FRAME_SECONDS = FRAME / RATE
BLOCK_SECONDS = BLOCK / RATE
_LAG_FRAMES = 1  # a frame looks only back, so its centre lies about one frame before its slot


def blocks_in(seconds: float) -> int:
    return max(round(seconds / BLOCK_SECONDS), 1)


def frame_to_seconds(frame: int) -> float:
    """When a frame begins. Dividing last gives the float nearest to a whole millisecond."""
    return max(frame - _LAG_FRAMES, 0) * FRAME / RATE


def seconds_to_frame(seconds: float) -> int:
    """The frame that begins nearest to a time."""
    return round(seconds / FRAME_SECONDS) + _LAG_FRAMES

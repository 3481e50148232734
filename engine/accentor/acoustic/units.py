"""The units that a segment can be: a pack's phones, and these after them."""

STATES = 3
"""The adapter tells the thirds of a phone apart."""
MAX_FRAMES = 16
"""Segments are tabulated up to this length, and extended frame by frame beyond it."""
ONWARD = MAX_FRAMES
"""The table's column that holds what one more frame adds to a longer segment."""

SILENCE, HESITATION, ANY_PHONE = 0, 1, 2
"""Offsets from the number of phones. A hesitation is silence inside a word."""
EXTRA_UNITS = 3
NOTHING = -1
"""The unit of an arc that takes no time."""

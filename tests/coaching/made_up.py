"""Results with no speech behind them."""

from accentor_protos.profiles import Entry
from accentor_protos.results import Delivery, Phone, Quality, Result, Scores, Word


def reading(said, total=80, **scores):
    """`said` has words between commas, and in each its phones: `θ>s` is wrong, `t>` left out.

    `θ>?` is unclear.
    """
    words = [word(index, each.split()) for index, each in enumerate(said.split(","))]
    usual = dict.fromkeys(("accuracy", "fluency", "prosody", "total"), total)
    return Result(
        status="ok",
        duration=len(words),
        scores=Scores(**usual | {"completeness": 100} | scores),
        words=words,
        insertions=[],
        expected_errors={"accent": sum(each.p_error for each in words)},
        opportunities={"accent": len(words)},
        detected=[],
        quality=Quality(snr_db=40, clipping=0, bandwidth_hz=8000, problems=[]),
        delivery=Delivery(
            words_correct_per_minute=140,
            syllables_per_second=4,
            pitch_range_semitones=7,
            monotone=False,
            pitch=[],
        ),
    )


def word(index, written):
    start, phones = 0.3 * index, []
    for each in written:
        phone, wrong, heard = each.partition(">")
        heard, error = (heard or None, "other") if wrong else (phone, None)
        heard, error = (phone, "unclear") if heard == "?" else (heard, error)
        score = 30 if wrong else 100
        phones.append(Phone(phone=phone, start=0, end=0, score=score, heard=heard, error=error))
    p_error = float(any(phone.error for phone in phones))
    return Word(
        index=index,
        text=f"word{index}",
        span=None,
        start=start,
        end=start + 0.3,
        score=100 - 60 * p_error,
        status="mispronounced" if p_error else "ok",
        p_error=p_error,
        p_accent=p_error,
        p_lexical=0,
        p_other=0,
        p_rules={},
        heard=[phone.heard for phone in phones if phone.heard],
        phones=phones,
        guessed=False,
        syllables=[],
    )


def entry(result, when=None, utterance_id=None):
    return Entry.of(result, "en-us", "whisper", utterance_id, when)

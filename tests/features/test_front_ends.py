import numpy as np
import pytest
import scipy.signal
import scipy.special

from accentor.audio.grid import BLOCK, BLOCK_FRAMES, FRAME, HISTORY, RATE
from accentor.features.mfcc import MfccFrontEnd
from accentor.features.prosody import PITCH_HZ, measure_prosody
from accentor.features.whisper import WhisperFrontEnd, log_mel
from accentor.features.whisper_model import OUTPUT_LAYERS, PAST_BLOCKS, TUNING, encoder_weights
from accentor.pack import BUILT_IN

TUNED = BUILT_IN / "en-us" / "whisper" / TUNING


@pytest.fixture(scope="module")
def whisper():
    return WhisperFrontEnd(TUNED)


@pytest.fixture
def samples(example):
    return example[: HISTORY + 16 * BLOCK].copy()


def block_by_block(front_end, *streams):
    contexts = [front_end.new_context() for _ in streams]
    blocks = [np.stack(streams)[:, at : at + HISTORY + BLOCK] for at in range(0, 16 * BLOCK, BLOCK)]
    return np.concatenate([front_end.encode_blocks(each, contexts) for each in blocks], axis=1)


def plain_whisper(mel, audible):
    """The encoder in float64, straight from its equations."""
    w = encoder_weights(TUNED)

    def gelu(x):
        return x * (1 + scipy.special.erf(x / 2**0.5)) / 2

    def norm(x, name=None):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"] if name else x

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    x, outputs = mel.astype(float), []
    for name, stride in (("conv1", 1), ("conv2", 2)):
        windows = np.lib.stride_tricks.sliding_window_view(x, 3, axis=0)[::stride]
        x = gelu(np.tensordot(windows, w[f"{name}.weight"], ((1, 2), (1, 2))) + w[f"{name}.bias"])
    x = x + w["embed_positions.weight"][: len(x)]
    for layer in (f"layers.{n}" for n in range(4)):
        h = norm(x, f"{layer}.self_attn_layer_norm")
        q, k, v = (linear(h, f"{layer}.self_attn.{p}_proj").reshape(len(x), 6, 64) for p in "qkv")
        scores = np.where(audible, np.einsum("ihd,jhd->hij", q, k) / 8, -np.inf)
        mixed = np.einsum("hij,jhd->ihd", scipy.special.softmax(scores, axis=2), v)
        x = x + linear(mixed.reshape(len(x), -1), f"{layer}.self_attn.out_proj")
        x = x + linear(
            gelu(linear(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")), f"{layer}.fc2"
        )
        outputs.append(norm(x))
    return np.hstack([outputs[layer] for layer in OUTPUT_LAYERS])


def test_the_int8_encoder_is_whisper_whole_and_block_causal(whisper, samples):
    block = np.arange(16 * BLOCK_FRAMES) // BLOCK_FRAMES
    back, mel = block[:, None] - block, log_mel(samples[None])[0]
    whole, causal = (
        plain_whisper(mel, True),
        plain_whisper(mel, (back >= 0) & (back <= PAST_BLOCKS)),
    )

    def error(ours, exact):
        return np.linalg.norm(ours - exact) / np.linalg.norm(exact)

    assert error(whisper.encode_phrase(samples), whole) < 0.1
    assert error(block_by_block(whisper, samples)[0], causal) < 0.1
    assert error(whole, causal) > 0.15  # or the test could not tell them apart


def test_no_stream_changes_another_in_its_batch(whisper, samples):
    alone = block_by_block(whisper, samples)[0]
    np.testing.assert_array_equal(
        block_by_block(whisper, samples[::-1] * 30, samples, samples * 0)[1], alone
    )


def test_log_mel_puts_a_tone_in_its_band_at_its_power():
    # Slaney's scale: 1 kHz is 15 mels, of 45.25 at 8 kHz, over 81 steps.
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(4000, dtype=np.float32) / RATE)
    power = 10 ** (4 * log_mel(tone[None])[0, 5] - 4)
    assert power.argmax() == round(15 / 45.25 * 81) - 1
    spectrum = np.abs(np.fft.rfft(tone[:400] * scipy.signal.get_window("hann", 400))) ** 2
    band_spacing_hz = 45.25 / 81 * 1000 / 15
    assert power.sum() * band_spacing_hz == pytest.approx(spectrum.sum(), rel=0.05)


def test_mfcc_is_the_textbook_recipe_and_the_same_in_blocks(samples):
    whole = MfccFrontEnd().encode_phrase(samples)
    np.testing.assert_array_equal(block_by_block(MfccFrontEnd(), samples)[0], whole)

    def cepstra(centre):
        frame = scipy.signal.lfilter([1, -0.97], 1, samples)[centre - 160 : centre + 160]
        power = np.abs(np.fft.rfft(frame * np.hamming(320), 512)) ** 2
        edges = 700 * ((1 + 8000 / 700) ** np.linspace(0, 1, 33) - 1)
        bands = [
            power @ np.interp(np.arange(257) * 31.25, edges[b : b + 3], [0, 1, 0])
            for b in range(31)
        ]
        basis = np.cos(np.pi * np.arange(1, 13)[:, None] * (np.arange(31) + 0.5) / 31)
        return (2 / 31) ** 0.5 * basis @ np.log(np.array(bands) + 1e-6)

    centre = 50 * FRAME + 680
    before, middle, after = (cepstra(centre + shift) for shift in (-160, 0, 160))
    expected = np.concatenate([middle, (after - before) / 2, after - 2 * middle + before])
    np.testing.assert_allclose(whole[50], expected, atol=2e-3)


@pytest.mark.parametrize("hertz", [75, 120, 233, 410])
def test_pitch(hertz):
    wave = 0.1 * scipy.signal.sawtooth(2 * np.pi * hertz * np.arange(HISTORY + BLOCK) / RATE)
    np.testing.assert_allclose(
        measure_prosody(wave.astype(np.float32))[:, PITCH_HZ], hertz, rtol=0.02
    )


def test_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(0, 0.1, HISTORY + BLOCK).astype(np.float32)
    assert not measure_prosody(noise)[:, PITCH_HZ].any()

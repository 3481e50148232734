import numpy as np
import pytest
import scipy.signal
import scipy.special

from accentor.acoustic.encoder import settled
from accentor.acoustic.mfcc import MfccFrontEnd
from accentor.acoustic.prosody import PITCH_HZ, SEMITONES, follow_prosody, measure_prosody
from accentor.acoustic.whisper import WhisperFrontEnd, log_mel
from accentor.acoustic.whisper_model import HEARD_FRAMES, OUTPUT_LAYERS, encoder_weights
from accentor.audio.grid import BLOCK, BLOCK_FRAMES, FRAME, HISTORY, RATE, TAIL_FRAMES
from accentor.pack import BUILT_IN, TUNING

BLOCKS = 11
TUNED = BUILT_IN / "en-us" / "whisper" / TUNING


@pytest.fixture(scope="module")
def whisper():
    return WhisperFrontEnd(TUNED)


@pytest.fixture
def samples(example):
    return example[: HISTORY + BLOCKS * BLOCK].copy()


def block_by_block(front_end, *streams):
    contexts = [front_end.new_context() for _ in streams]
    blocks = [
        np.stack(streams)[:, at : at + HISTORY + BLOCK] for at in range(0, BLOCKS * BLOCK, BLOCK)
    ]
    return list(zip(*(front_end.encode(each, contexts) for each in blocks), strict=True))


def plain_whisper(mel, tail):
    """The encoder in float64, straight from its equations: each chunk's states."""
    w = encoder_weights(TUNED)

    def gelu(x):
        return x * (1 + scipy.special.erf(x / 2**0.5)) / 2

    def norm(x, name=None):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
        return x * w[f"{name}.weight"] + w[f"{name}.bias"] if name else x

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w.get(f"{name}.bias", 0)

    x = mel.astype(float)
    for name, stride in (("conv1", 1), ("conv2", 2)):
        windows = np.lib.stride_tricks.sliding_window_view(x, 3, axis=0)[::stride]
        x = gelu(np.tensordot(windows, w[f"{name}.weight"], ((1, 2), (1, 2))) + w[f"{name}.bias"])
    inputs = x + w["embed_positions.weight"][: len(x)]
    heads = [len(w[f"layers.{n}.self_attn.q_proj.weight"]) // 64 for n in range(4)]
    keys, values = ([np.zeros((len(x), count, 64)) for count in heads] for _ in range(2))
    chunks = []
    for end in range(BLOCK_FRAMES, len(inputs) + 1, BLOCK_FRAMES):
        own = slice(max(end - BLOCK_FRAMES - tail, 0), end)
        x, outputs, heard = inputs[own], [], slice(max(end - HEARD_FRAMES, 0), end)
        for n, layer in enumerate(f"layers.{n}" for n in range(4)):
            h = norm(x, f"{layer}.self_attn_layer_norm")
            q, keys[n][own], values[n][own] = (
                linear(h, f"{layer}.self_attn.{p}_proj").reshape(len(x), -1, 64) for p in "qkv"
            )
            shares = scipy.special.softmax(np.einsum("ihd,jhd->hij", q, keys[n][heard]) / 8, axis=2)
            mixed = np.einsum("hij,jhd->ihd", shares, values[n][heard])
            x = x + linear(mixed.reshape(len(x), -1), f"{layer}.self_attn.out_proj")
            h = gelu(linear(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1"))
            x = x + linear(h, f"{layer}.fc2")
            outputs.append(norm(x))
        chunks.append(np.hstack([outputs[layer] for layer in OUTPUT_LAYERS]))
    return chunks


def error(ours, exact):
    return np.linalg.norm(ours - exact) / np.linalg.norm(exact)


def test_the_int8_encoder_is_whisper_with_each_tail_heard_again(whisper, samples):
    mel = log_mel(samples[None])[0]
    exact, ours = plain_whisper(mel, TAIL_FRAMES), block_by_block(whisper, samples)[0]
    assert error(np.vstack(ours), np.vstack(exact)) < 0.1
    # Or the test could not tell them apart.
    assert error(settled(plain_whisper(mel, 0)), settled(exact)) > 0.15


def test_tuning_hears_what_the_equations_give(samples):
    torch = pytest.importorskip("torch", reason="needs the train extra")
    from accentor.training.models.encoder_network import Encoder

    mel, positions = log_mel(samples[None]), torch.arange(BLOCKS * BLOCK_FRAMES)[None]
    shown = Encoder(encoder_weights(TUNED))(torch.from_numpy(mel), positions)[0].detach().numpy()
    exact = plain_whisper(mel[0], TAIL_FRAMES)
    for count, ours in enumerate(shown, 1):
        so_far = np.vstack([np.zeros_like(ours), settled(exact[:count])])
        assert error(ours, so_far[-len(ours) :]) < 1e-4


def test_neither_other_streams_nor_its_own_later_chunks_change_a_chunk(whisper, samples):
    alone = np.vstack(block_by_block(whisper, samples)[0])
    among = block_by_block(whisper, samples[::-1] * 30, samples, samples * 0)[1]
    chunks = [samples[at:][: HISTORY + BLOCK] for at in range(0, BLOCKS * BLOCK, BLOCK)]
    at_once = whisper.encode(np.array(chunks), [whisper.new_context()] * BLOCKS)
    np.testing.assert_array_equal(np.vstack(among), alone)
    np.testing.assert_array_equal(np.vstack(at_once), alone)


def test_log_mel_puts_a_tone_in_its_band_at_its_power():
    # Slaney's scale: 1 kHz is 15 mels, of 45.25 at 8 kHz, over 81 steps.
    tone = 0.1 * np.sin(2 * np.pi * 1000 * np.arange(4000, dtype=np.float32) / RATE)
    power = 10 ** (4 * log_mel(tone[None])[0, 5] - 4)
    assert power.argmax() == round(15 / 45.25 * 81) - 1
    spectrum = np.abs(np.fft.rfft(tone[:400] * scipy.signal.get_window("hann", 400))) ** 2
    band_spacing_hz = 45.25 / 81 * 1000 / 15
    assert power.sum() * band_spacing_hz == pytest.approx(spectrum.sum(), rel=0.05)


def test_mfcc_is_the_textbook_recipe_and_the_same_in_blocks(samples):
    whole = MfccFrontEnd().encode(samples[None], [None])[0]
    np.testing.assert_array_equal(np.vstack(block_by_block(MfccFrontEnd(), samples)[0]), whole)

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


def test_semitones_are_from_the_mean_so_far_and_a_tail_keeps_its_own():
    times, voice = np.arange(HISTORY + BLOCK) / RATE, np.zeros(2)
    low, high = (scipy.signal.sawtooth(2 * np.pi * hz * times).astype("f4") for hz in (100, 200))
    first = follow_prosody(low, np.empty((0, 3), np.float32), 0, voice)
    second = follow_prosody(high, first, TAIL_FRAMES, voice)
    expected = [0] * TAIL_FRAMES + [6] * BLOCK_FRAMES
    np.testing.assert_allclose(second[:, SEMITONES], expected, atol=0.2)


def test_noise_has_no_pitch():
    noise = np.random.default_rng(0).normal(0, 0.1, HISTORY + BLOCK).astype(np.float32)
    assert not measure_prosody(noise)[:, PITCH_HZ].any()

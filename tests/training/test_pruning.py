"""Pruning against least squares, and what a pack keeps of it."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from accentor.acoustic import whisper_model as w  # noqa: E402
from accentor.training.models.pruning import WatchedEncoder, prune  # noqa: E402
from accentor.training.recipe import Pruning  # noqa: E402

NARROW, MERGE = "layers.1.fc2", "layers.2.self_attn.out_proj"


@pytest.fixture(scope="module")
def small():
    """Two heads and 128 units of each layer, from every other head and unit."""
    heads = np.r_[64:128, 192:256]
    kept = {name: np.arange(0, 256, 2) if "fc2" in name else heads for name in w.BLOCKS}
    return w.select_channels(w.encoder_weights(None), kept), kept


@pytest.fixture(scope="module")
def pruned(small):
    """Half of one block's units give the others' mean, and another's first head is nearly still."""
    rng, watched, inputs = np.random.default_rng(0), WatchedEncoder(small[0]), {}
    for name in w.BLOCKS:
        x = rng.normal(size=(2000, 128))
        if name == NARROW:
            x[:, 64:] = 0.01 * x[:, 64:] + x[:, :64].mean(axis=1, keepdims=True)
        if name == MERGE:
            x[:, :64] = 0.01 * x[:, :64] + 1
        inputs[name] = x = np.c_[x, np.ones(len(x))]
        watched.inputs[name] = torch.tensor(x.T @ x)
        watched.gradients[name] = torch.eye(w.WIDTH).double()
    return inputs, *prune(watched, small[1], Pruning(heads=7, units=448, steps=0))


def test_what_goes_is_what_the_rest_can_stand_in_for(pruned):
    _, _, kept = pruned
    assert {name for name in kept if len(kept[name]) == 64} == {NARROW, MERGE}
    assert kept[MERGE].tolist() == list(range(192, 256))
    assert kept[NARROW].tolist() == list(range(0, 128, 2))


@pytest.mark.parametrize("name", [NARROW, MERGE])
def test_what_stays_is_refitted_by_least_squares(small, pruned, name):
    (whole, before), (inputs, left, kept) = small, pruned
    wanted = inputs[name] @ np.c_[whole[f"{name}.weight"], whole[f"{name}.bias"]].T
    given = inputs[name][:, [*np.searchsorted(before[name], kept[name]), -1]]
    fitted = np.linalg.lstsq(given, wanted)[0].T
    np.testing.assert_allclose(
        np.c_[left[f"{name}.weight"], left[f"{name}.bias"]], fitted, atol=1e-3
    )


def test_a_pack_gives_back_the_weights_that_were_left(pruned, tmp_path):
    _, left, kept = pruned
    w.save_tuning(left, kept, tmp_path / "tuning.npz")
    published = w.select_channels(w.encoder_weights(None), kept)
    for name, stored in w.encoder_weights(tmp_path / "tuning.npz").items():
        change = np.linalg.norm(left[name] - published[name])
        assert np.linalg.norm(stored - left[name]) <= 0.15 * change  # half a step

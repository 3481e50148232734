"""A pack that an earlier release trained."""

import json
import shutil

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from accentor import Engine
from accentor.pack import BUILT_IN
from accentor.scoring.evidence import PROFILE, WORD_ERROR
from accentor.scoring.head import PHONE_WRONG, WORD_WRONG
from tests.hearing import SAID, assess, statuses

PACK = BUILT_IN / "en-us"


def write_head(columns, path):
    """It reads the columns that format 1 had, and passes on the lattice's own odds."""
    weights = np.zeros((columns, 8), np.float32)
    weights[WORD_ERROR, [PHONE_WRONG, WORD_WRONG]] = 1
    bias = np.float32([0.9, 0.9, 0, 0, 0.9, 0.9, 0.9, 0.9])
    inputs = [
        helper.make_tensor_value_info("features", TensorProto.FLOAT, ["phones", columns]),
        helper.make_tensor_value_info("pooled", TensorProto.FLOAT, ["phones", 768]),
        helper.make_tensor_value_info("phones", TensorProto.INT64, ["phones"]),
        helper.make_tensor_value_info("words", TensorProto.INT64, ["phones"]),
    ]
    graph = helper.make_graph(
        [helper.make_node("Gemm", ["features", "weights", "bias"], ["marks"])],
        "head",
        inputs,
        [helper.make_tensor_value_info("marks", TensorProto.FLOAT, ["phones", 8])],
        [numpy_helper.from_array(weights, "weights"), numpy_helper.from_array(bias, "bias")],
    )
    opsets = [helper.make_opsetid("", 18)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def test_a_pack_of_format_1_opens_and_scores(tmp_path, example, vocabulary):
    models = tmp_path / "whisper" / "phrase"
    models.mkdir(parents=True)
    for name in ("phones.tsv", "lexicon.tsv.gz", "onsets.txt", "g2p.npz", "rules.toml"):
        shutil.copyfile(PACK / name, tmp_path / name)
    for name in ("adapter.onnx", "phones.npz", "calibration.json"):
        shutil.copyfile(PACK / "whisper" / name, models / name)
    shutil.copyfile(PACK / "whisper" / "tuning.npz", models.parent / "tuning.npz")
    write_head(PROFILE + len(vocabulary.language.phones) + 1, models / "head.onnx")
    features = {"whisper": {"front_end": "whisper", "weights": {}}}
    manifest = {"format": 1, "name": "old", "features": features}
    (tmp_path / "manifest.json").write_text(json.dumps(manifest))

    result = assess(Engine.load(tmp_path), example, SAID.replace("nice", "mouse"))
    assert statuses(result) == ".......x."
    assert result.words[0].score == 90

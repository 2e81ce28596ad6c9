import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto

from seesay.backbones.backbone import Backbone
from seesay.backbones.onnx.graph_builder import GraphBuilder
from seesay.backbones.onnx.merging import MergedTokens
from seesay.backbones.onnx.runtime import open_session
from seesay.backbones.shortcuts import choose, load_shortcuts

LONG = (
    "two grey herons stand on a mossy weir while a fisherman in green waders casts his line "
    "toward the far bank where willows hang over the brown water and a red tractor pulls a "
    "trailer of hay past the ruined mill under a low winter sun"
)


def test_every_shortcut_agrees_with_the_whole_tower(checker):
    texts = [" ".join(LONG.split()[:count]) for count in (2, 6, 11, 18, 27, 45)]
    chosen = choose(checker.backbone.tokenizer.encode(texts))
    assert chosen.tolist() == list(range(len(load_shortcuts(checker.backbone.config))))
    fast, exact = checker.backbone.text_vectors(texts), Backbone(exact=True).text_vectors(texts)
    assert (fast * exact).sum(axis=1).min() > 0.98


def test_fitting_finds_the_positions_that_the_others_follow():
    torch = pytest.importorskip("torch", reason="needs the train extra")
    pytest.importorskip("wordfreq", reason="needs the train extra")
    from seesay.training.shipped.shortcuts import _fit

    torch.manual_seed(0)
    states = torch.randn(64, 4) @ torch.randn(2, 10, 4, 32) + torch.randn(2, 1, 64, 32)
    shortcut = _fit(states, torch.ones(2, 64), computed=4)
    rebuilt = shortcut.blends[:, None] @ states[:, :, shortcut.positions].numpy()
    rebuilt[:, :, shortcut.skipped] += shortcut.offsets[:, None]
    assert shortcut.positions[0] == 63
    assert rebuilt == pytest.approx(states.numpy(), abs=0.05)


@given(seed=st.integers(0, 99), distinct=st.integers(1, 6))
def test_merging_joins_only_twins_while_there_are_any(seed, distinct):
    random = np.random.default_rng(seed)
    rows = random.normal(size=(distinct, 8)).astype(np.float32)[random.integers(distinct, size=12)]
    graph = GraphBuilder(None)
    merged, tokens = graph.input("rows", TensorProto.FLOAT, [12, 8]), MergedTokens(graph, 12)
    for left in (8, 6):
        merged = tokens.merge(merged, graph.op("LpNormalization", merged), left)
    model = graph.finish(graph.op("Gather", merged, tokens.of_patches))
    [restored] = open_session(model.SerializeToString()).run(None, {"rows": rows})
    assert restored == pytest.approx(rows, abs=1e-5)

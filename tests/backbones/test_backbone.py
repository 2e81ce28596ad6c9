import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import TensorProto
from PIL import Image

from seesay import SeesayError
from seesay.backbones.backbone import Backbone
from seesay.backbones.configs import SIGLIP2
from seesay.backbones.lexicon import Lexicon, in_a_scene
from seesay.backbones.onnx.graph_builder import GraphBuilder
from seesay.backbones.onnx.runtime import open_session
from seesay.backbones.tokens import normalise

TEXTS = ["a tabby cat", "Two men, one with a café's umbrella; 3.5 m apart", "一只猫 🐈", "red"]


@pytest.fixture(scope="module")
def reference(samples):
    """What `transformers` makes of a photo and some texts, with its own preprocessing."""
    torch = pytest.importorskip("torch", reason="needs the torch extra")
    transformers = pytest.importorskip("transformers", reason="needs the torch extra")
    model = transformers.AutoModel.from_pretrained(SIGLIP2.repository, revision=SIGLIP2.revision)
    processor = transformers.AutoProcessor.from_pretrained(
        SIGLIP2.repository, revision=SIGLIP2.revision
    )
    inputs = processor(
        images=Image.open(samples / "chelsea.png"),
        text=[text.lower() for text in TEXTS],
        padding="max_length",
        max_length=64,
        return_tensors="pt",
    )
    with torch.inference_mode():
        output = model(input_ids=inputs["input_ids"], pixel_values=inputs["pixel_values"])
    return inputs["input_ids"].numpy(), output.image_embeds.numpy(), output.text_embeds.numpy()


@pytest.mark.parametrize(("exact", "cosine"), [(True, 0.9999), (False, 0.985)])
def test_the_cpu_paths_agree_with_transformers(reference, samples, exact, cosine):
    ids, photos, texts = reference
    backbone = Backbone(exact=exact)
    assert (backbone.tokenizer.encode([normalise(text) for text in TEXTS]) == ids).all()
    assert backbone.photo_vectors([samples / "chelsea.png"])[0] @ photos[0] > cosine
    assert (backbone.text_vectors(TEXTS) * texts).sum(axis=1).min() > cosine


@pytest.mark.parametrize(("exact", "cosine"), [(True, 0.9999), (False, 0.995)])
@pytest.mark.parametrize("device", ["cpu", "cuda", "mps"])
def test_the_pytorch_path_agrees_with_the_cpu_path(samples, device, exact, cosine):
    torch = pytest.importorskip("torch", reason="needs the torch extra")
    from seesay.backbones.torch_towers import TorchTowers

    if not torch.get_device_module(device).is_available():
        pytest.skip(f"needs a {device} device")
    expected, tried = Backbone(exact=True), Backbone()
    tried.towers = TorchTowers(SIGLIP2, torch.device(device), exact=exact)
    [one], [other] = (b.encode_photos([samples / "coffee.png"]) for b in (expected, tried))
    assert one.vector @ other.vector > cosine
    assert (one.patches.astype(float) * other.patches).sum(axis=1).mean() > cosine
    assert expected.text_vectors(TEXTS[:1])[0] @ tried.text_vectors(TEXTS[:1])[0] > cosine


@given(seed=st.integers(0, 99), outlier=st.floats(1, 1000), bits=st.sampled_from([7, 8]))
def test_an_int8_layer_survives_outliers(seed, outlier, bits):
    from seesay.backbones.onnx.cpu import safe_weight_bits

    random = np.random.default_rng(seed)
    rows, weight = random.normal(size=(2, 8, 256)).astype(np.float32)
    rows[0, 3] *= outlier
    rows[1] = 0
    graph = GraphBuilder(min(bits, safe_weight_bits()))
    [output] = graph.linear(
        graph.input("input", TensorProto.FLOAT, [8, 256]), (weight, weight[:, 0])
    )
    session = open_session(graph.finish(output).SerializeToString())
    error = session.run(None, {"input": rows})[0] - (rows @ weight.T + weight[:, 0])
    assert (np.abs(error).max(axis=1) <= 0.08 * np.linalg.norm(rows, axis=1) + 1e-6).all()


def test_shipped_word_vectors_are_the_text_towers(checker):
    words, lexicon = ["dog", "giraffe", "the", "no"], Lexicon()
    shipped = np.stack([lexicon.get(word) for word in words])
    assert (
        np.linalg.norm(
            shipped - checker.backbone.text_vectors(map(in_a_scene, words)), axis=1
        ).max()
        < 0.05
    )
    assert lexicon.get("zorblax") is None


@pytest.mark.parametrize(("device", "cause"), [("gpu", "cuda"), ("cuda:99", "cuda:99")])
def test_a_device_that_is_not_there(device, cause):
    with pytest.raises(SeesayError, match=cause):
        Backbone(device=device)

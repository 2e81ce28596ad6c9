import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import adaptive_avg_pool2d, adaptive_max_pool2d, cross_entropy

from seesay.networks.alignve.classifiers import POOLED, adaptive_pools
from seesay.networks.alignve.encoders import AttEncLayer, Positions
from seesay.networks.alignve.names import DESIGNS
from seesay.networks.alignve.network import Inputs, Network
from seesay.networks.alignve.ragged import Ragged
from seesay.training.loop import Recipe, seed_everything, train

CHANNELS, WORD_WIDTH, WIDTH = 16, 10, 24
ON_BOXES = [name for name, design in DESIGNS.items() if design.regions == "roi"]


def inputs(photos, photo_of_row, sentences):
    return Inputs(Ragged.of(photos), torch.tensor(photo_of_row), Ragged.of(sentences))


def perturbed(name):
    """No zero weight or bias may hide a fault."""
    seed_everything(0)
    network = Network(name, CHANNELS, WORD_WIDTH, WIDTH).eval()
    for parameter in network.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return network


@pytest.mark.parametrize("name", DESIGNS)
def test_a_row_scores_the_same_alone_and_in_a_batch(name):
    network = perturbed(name)
    photos = [torch.randn(count, CHANNELS) for count in (36, 1, 17)]
    sentences = [torch.randn(count, WORD_WIDTH) for count in (1, 23, 7, 10)]
    photo_of_row = [2, 1, 0, 2]
    together, _ = network(inputs(photos, photo_of_row, sentences))
    assert together.std(0).min() > 1e-4
    for row, (photo, sentence) in enumerate(zip(photo_of_row, sentences, strict=True)):
        alone, _ = network(inputs([photos[photo]], [0], [sentence]))
        torch.testing.assert_close(together[row], alone[0], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", [*sorted(DESIGNS.keys() - ON_BOXES), "alignve-roi"])
def test_it_fits_a_small_batch_in_which_only_the_photo_decides(name):
    """Each sentence has all three labels, so a model without the photo can get only a third."""
    seed_everything(0)
    network = Network(name, CHANNELS, WORD_WIDTH, WIDTH)
    photos, sentences = torch.randn(3, 5, CHANNELS), torch.randn(3, 4, WORD_WIDTH)
    batch = inputs(photos, [0, 1, 2] * 3, sentences.repeat_interleave(3, 0))
    labels = torch.tensor([0, 1, 2, 1, 2, 0, 2, 0, 1])

    def loss(network, batch):
        return cross_entropy(network(batch)[0], labels)

    def validate(network):
        return loss(network, batch).item(), (network(batch)[0].argmax(1) == labels).sum().item() / 9

    recipe = Recipe(rate=1e-2, epochs=6, clip=1, schedule="one-cycle")
    history = train(network, lambda _: [batch] * 15, loss, validate, recipe)
    assert history[-1].accuracy == pytest.approx(1 / 3 if name == "hypothesis-only" else 1)


@given(st.lists(st.tuples(st.integers(1, 36), st.integers(1, 45)), min_size=1, max_size=4))
def test_pooling_is_pytorchs_on_the_unpadded_matrix(shapes):
    matrix = torch.randn(len(shapes), 36, 45, generator=torch.Generator().manual_seed(0))
    regions, words = torch.tensor(shapes).T[..., None]
    average, most = adaptive_pools(matrix, torch.arange(36) < regions, torch.arange(45) < words)
    for row, (m, n) in enumerate(shapes):
        own = matrix[None, row, :m, :n]
        torch.testing.assert_close(average[row], adaptive_avg_pool2d(own, POOLED)[0])
        torch.testing.assert_close(most[row], adaptive_max_pool2d(own, POOLED)[0])


def test_positions_follow_equations_11_and_12():
    encoded = Positions()(Ragged.of([torch.zeros(2, 300), torch.zeros(9, 300)])).padded()
    angle = 7 / 10000 ** (2 * 20 / 300)
    assert encoded[1, 7, 40:42].tolist() == pytest.approx([math.sin(angle), math.cos(angle)], 1e-4)


@pytest.mark.parametrize("name", ON_BOXES)
def test_missing_regions_are_zero_vectors_that_count_like_the_others(name):
    """Section III-A2."""
    network = perturbed(name)
    found, sentence = torch.randn(5, CHANNELS), torch.randn(4, WORD_WIDTH)
    filled = torch.cat([found, torch.zeros(31, CHANNELS)])
    logits, alignment = network(inputs([found], [0], [sentence]))
    expected, whole = network(inputs([filled], [0], [sentence]))
    torch.testing.assert_close(logits, expected)
    torch.testing.assert_close(alignment, whole[:, :5])
    assert whole.shape == (1, 36, 4) and whole[:, 5:].all()


@pytest.mark.parametrize(("side", "d_p"), [("visual", CHANNELS), ("textual", WORD_WIDTH)])
def test_each_layer_is_equations_5_to_8(side, d_p):
    encoder = getattr(perturbed("alignve-grid"), side)
    layers = [module for module in encoder.modules() if isinstance(module, AttEncLayer)]
    assert len(layers) == 2
    features = 3 * torch.randn(5, WIDTH)
    for layer in layers:
        by_head = layer.attention.inward.weight.reshape(3, 6, -1, WIDTH).unbind(1)
        projected = (features @ weights.mT for weights in by_head)
        heads = [(q @ k.T / math.sqrt(d_p)).softmax(1) @ v for q, k, v in projected]
        attended = torch.cat(heads, dim=1) @ layer.attention.outward.weight.T
        fed = layer.feed_forward(layer.inner_norm(attended + features)).relu()
        torch.testing.assert_close(
            layer(Ragged.of([features])).values, layer.outer_norm(fed + attended)
        )

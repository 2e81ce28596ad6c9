import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from seesay.checking.combining import combine

claim = st.tuples(*[st.floats(1e-6, 1)] * 3).map(lambda weights: np.array(weights) / sum(weights))
claims = st.lists(claim, min_size=1, max_size=12).map(np.array)


@given(claims)
def test_the_result_is_a_distribution_that_ignores_order_and_repetition(probabilities):
    result = combine(probabilities)
    assert result.min() >= 0
    assert abs(result.sum() - 1) < 1e-6
    assert np.allclose(combine(np.tile(probabilities[::-1], (3, 1))), result, atol=1e-6)


@given(claims)
def test_doubts_do_not_add_up(probabilities):
    assert combine(probabilities)[2] <= probabilities[:, 2].max() + 1e-9


@given(claims)
def test_a_text_with_a_contradicted_claim_is_never_supported(probabilities):
    assert combine(np.vstack([probabilities, [0.33, 0.32, 0.35]])).argmax() != 0


def test_one_firm_contradiction_decides():
    assert combine(np.array([[0.95, 0.04, 0.01]] * 5 + [[0.01, 0.04, 0.95]])).argmax() == 2

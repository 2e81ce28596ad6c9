"""From the evidence for each link alone to its probability, given that links compete for items."""

import numpy as np

_ROUNDS = 20
# Pseudo-counts: of items with and without a partner, and of right items that have a second one.
_PRIOR_ITEMS, _PRIOR_REPEATS = 1.0, 0.02


def link_probabilities(
    odds: np.ndarray, columns: np.ndarray, right_count: int, *, estimate_overlap: bool
) -> np.ndarray:
    """Left items x candidates. What a row leaves of one is the chance that none is its partner.

    This is belief propagation over matchings (Williams and Lau 2014), but a right item may be
    taken again at a price. The price is re-estimated in each round, so that five captions can
    share a photo where that is the rule, while two photos split a caption where it is not.

    `odds` are against having none of the candidates. With `estimate_overlap` they are likelihood
    ratios, and the share of items that have a partner is estimated along with the price.
    """

    def by_column(values: np.ndarray) -> np.ndarray:
        return np.bincount(columns.ravel(), values.ravel(), right_count)

    linked = taken = min(len(odds), right_count) / 2
    availability = np.ones_like(odds)
    for _ in range(_ROUNDS):
        free_left, free_right = (
            count - used + _PRIOR_ITEMS
            for count, used in ((len(odds), linked), (right_count, taken))
        )
        first_claim = (taken + _PRIOR_ITEMS) / free_right
        repeat_claim = (max(linked - taken, 0) + _PRIOR_REPEATS) / (taken + _PRIOR_ITEMS)
        price = min(repeat_claim / first_claim, 1)
        weights = odds * (first_claim / free_left) if estimate_overlap else odds

        bids = weights * availability
        other_bids = np.maximum(bids.sum(axis=1, keepdims=True) - bids, 0)
        claims = np.log1p(price * weights / (1 + other_bids))
        all_claims = by_column(claims)
        unclaimed = np.exp(np.minimum(claims - all_claims[columns], 0))
        availability = price / (1 - unclaimed + price * unclaimed)

        bids = weights * availability
        chances = bids / (1 + bids.sum(axis=1, keepdims=True))
        unclaimed = np.exp(-all_claims)
        is_taken = (1 - unclaimed) / (1 - unclaimed + price * unclaimed)
        linked, taken = chances.sum(), np.minimum(is_taken, by_column(chances)).sum()
    return chances

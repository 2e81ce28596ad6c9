import numpy as np

from seesay.matching.numerics import soft_rotation


def test_a_weak_direction_is_shrunk_and_never_magnified():
    random = np.random.default_rng(0)
    strengths = np.geomspace(1, 1e-5, 30)
    for _ in range(20):
        turns = np.linalg.qr(random.normal(size=(2, 30, 30))).Q
        left, right = soft_rotation((turns[0] * strengths @ turns[1]).astype(np.float32), 0.1)
        np.testing.assert_allclose(*(np.linalg.norm(x, axis=0) for x in (left, right)), rtol=1e-2)

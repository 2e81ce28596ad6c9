import numpy as np
import pytest

from seesay import InputError
from seesay.linking.sif import sif_vectors

GLOVE = "the 1 0 0\n. . . 1 1 1\ncat 1 1 0\nkitten 1 1 0.1\ncar 1 0 1\ncat dog 9 9 9\n"


@pytest.mark.parametrize("header", ["", "6 3\n"])
def test_rare_words_decide_and_the_common_direction_goes(header, tmp_path):
    (tmp_path / "glove.txt").write_text(header + GLOVE)
    texts = ["The cat.", "the the the kitten", "The car", "Qwerty"]
    vectors = sif_vectors(texts, tmp_path / "glove.txt")
    assert vectors[0] @ vectors[1] > 0 > vectors[0] @ vectors[2]
    assert not vectors[3].any()
    assert np.linalg.matrix_rank(vectors, rtol=1e-4) == 2


def test_a_file_with_none_of_the_words_is_refused(tmp_path):
    (tmp_path / "glove.txt").write_text(GLOVE)
    with pytest.raises(InputError, match="none of the texts' words"):
        sif_vectors(["Qwerty"], tmp_path / "glove.txt")

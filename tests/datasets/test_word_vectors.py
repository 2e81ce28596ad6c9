import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seesay import InputError
from seesay.datasets.word_vectors import LONGEST_LINE, read_word_vectors

GLOVE = "the 1 0\n. . . 5 5\ndog 0.5 -2e0\ndog house 6 6\ndog 3 4\nrare 9 8\n"
PIECES = [b"dog", b"the", b" ", b"\n", b"\r", b"\t", b"1", b"-.5", b"1e9", b"nan", b"\xff", b"\0"]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors") / "glove.txt"

    def read(content, wanted=("dog",), first=0):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return {w: v.tolist() for w, v in read_word_vectors(path, wanted, first=first).items()}

    return read


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        f"6 2\n{GLOVE}",
        "\ufeff" + GLOVE.replace("\n", " \r\n") + "\r\n",
        GLOVE.replace(" ", "\t"),
        ". . . 5 5\n\xa0 1 1\n" + GLOVE,
    ],
)
def test_a_word_has_its_first_vector_in_any_dialect(read, content):
    assert read(content) == {"dog": [0.5, -2]}


def test_the_first_lines_are_kept_too(read):
    assert list(read(GLOVE, {"rare"}, first=2)) == ["the", ". . .", "rare"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("the 1 2\ndog 1\n", 2),
        ("the 1 2\na 1 2\ndog 0.5 1 2\n", 3),
        ("dog 1 nan\n", 1),
        ("dog 1 1e9\n", 1),
        ("PK\x03\x04\n", 1),
        pytest.param("the 1 2\n" + "x" * LONGEST_LINE, 2, id="endless"),
    ],
)
def test_a_bad_line_is_named(read, content, line):
    with pytest.raises(InputError, match=f"line {line}: .* unzipped"):
        read(content)


@pytest.mark.filterwarnings("error")
@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    start=st.sampled_from([b"", b"the 1\n", b"2 2\ndog 1 2\n"]),
    rest=st.lists(st.sampled_from(PIECES) | st.binary(max_size=3)),
    first=st.integers(0, 4),
)
def test_any_bytes_give_vectors_or_a_clear_error(read, start, rest, first):
    try:
        vectors = list(read(start + b"".join(rest), first=first).values())
    except InputError as error:
        assert "glove.txt, line" in str(error)
    else:
        assert all(vectors) and np.isfinite(np.array(vectors, np.float16)).all()

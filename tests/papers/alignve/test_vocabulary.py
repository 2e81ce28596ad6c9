import numpy as np
import pytest
import spacy

from seesay import InputError
from seesay.networks.alignve.words import tokenise
from seesay.papers.alignve import vocabulary
from seesay.papers.alignve.vocabulary import load_vocabulary

GLOVE = "the 1 0\n. . . 5 5\ndog 0.5 -2e0\nDog 3 4\nn't 7 7\nrare 9 8\nunused 6 6\n"


def vectors_of(text, source):
    words = load_vocabulary(str(source), [text])
    return words.embed(words.ids(tokenise(text))).tolist()


def test_words_are_found_as_written_then_in_lower_case_then_not_at_all(tmp_path):
    (tmp_path / "glove.txt").write_text(GLOVE)
    found = vectors_of("The  Dog isn't\ndog", tmp_path / "glove.txt")
    assert found == [[1, 0], [3, 4], [0, 0], [7, 7], [0.5, -2]]


def test_only_common_and_needed_words_are_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(vocabulary, "COMMON_WORDS", 2)
    (tmp_path / "glove.txt").write_text(GLOVE)
    assert load_vocabulary(str(tmp_path / "glove.txt"), ["Rare"]).words == ["the", ". . .", "rare"]


def test_a_spacy_models_vectors_serve_too(tmp_path):
    model = spacy.blank("en")
    model.vocab.set_vector("dog", np.array([1, 2], np.float32))
    model.to_disk(tmp_path / "model")
    assert vectors_of("dog cat", tmp_path / "model") == [[1, 2], [0, 0]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("chien 1 2\n", "none of the sentences' words"),
        (None, "no word vectors"),
    ],
)
def test_bad_vectors_are_named(tmp_path, content, cause):
    if content:
        (tmp_path / "glove.txt").write_text(content)
    with pytest.raises(InputError, match=cause):
        load_vocabulary(str(tmp_path / "glove.txt"), ["dog"])

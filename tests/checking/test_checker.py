import itertools
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from seesay import Checker, InputError, SeesayError
from seesay.checking.folders import SHIPPED

TRUE_OF_CAT = [
    "A cat looks at the camera.",
    "A close-up of a tabby cat.",
    "The cat has green eyes.",
    "A cat with long whiskers.",
    "A brown striped cat with a pink nose.",
]
FALSE_OF_CAT = "A man rides a bicycle down the street."


@pytest.fixture(scope="module")
def cat(samples):
    return samples / "chelsea.png"


@pytest.fixture(scope="module")
def coffee(samples):
    return samples / "coffee.png"


def test_the_photo_decides_not_the_wording(checker, cat, coffee):
    sentences = ["A cat looks at the camera.", "A cup of coffee on a saucer."]
    labels = [v.label for v in checker.check_many(itertools.product([cat, coffee], sentences))]
    assert labels == ["supported", "contradicted", "contradicted", "supported"]


def test_the_wrong_word_is_named_by_its_place_in_the_users_string(checker, coffee):
    text = "  A cup of COFFEE <eos> next to a Dog."
    verdict = checker.check(coffee, text)
    assert verdict.label != "supported"
    assert verdict.suspect.text == "Dog"
    assert verdict.suspect == min(verdict.words, key=lambda word: word.support)
    assert [text[w.start : w.end] for w in verdict.words] == [w.text for w in verdict.words]
    assert sum(verdict.probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("noun", "is_there"),
    [("cat", True), ("car", False), ("horse", False), ("dog", False)],
)
def test_negation(checker, cat, noun, is_there):
    assert (checker.check(cat, f"There is a {noun}.").label == "supported") == is_there
    assert (checker.check(cat, f"There is no {noun}.").label == "supported") != is_there


def test_one_false_sentence_after_five_true_ones_is_found(checker, cat):
    true = checker.check(cat, " ".join(TRUE_OF_CAT))
    assert (true.label, true.suspect) == ("supported", None)
    verdict = checker.check(cat, " ".join([*TRUE_OF_CAT, FALSE_OF_CAT]))
    assert verdict.label == "contradicted"
    assert [c.text for c in verdict.claims if c.label == "contradicted"] == [FALSE_OF_CAT]
    assert verdict.suspect.start >= verdict.claims[-1].start


def test_the_end_of_an_over_long_sentence_is_read(checker, cat):
    true = ", ".join(sentence.rstrip(".") for sentence in TRUE_OF_CAT * 2)
    false = (
        "a man in a red helmet rides a bicycle down a busy street past two buses and a tall church"
    )
    verdict = checker.check(cat, f"{true}; {false}")
    assert verdict.label != "supported"
    assert verdict.suspect.start > len(true)


def test_spelling_and_the_photos_form_change_nothing(checker, cat):
    expected = checker.check(cat, "A cat on a sofa.").probabilities
    for photo in (str(cat), cat.read_bytes(), Image.open(cat), np.asarray(Image.open(cat))):
        assert checker.check(photo, " a  CAT on a sofa .<eos>").probabilities == expected


def test_a_result_does_not_depend_on_its_batch_or_on_other_threads(checker, cat, coffee):
    pairs = list(itertools.product([cat, coffee], [*TRUE_OF_CAT, "A zorblax in a macchiato."]))
    together = list(Checker().check_many(pairs))
    alone = Checker(threads=1)
    assert [alone.check(*pair) for pair in pairs[::-1]] == together[::-1]
    with ThreadPoolExecutor(4) as callers:
        assert list(callers.map(lambda pair: checker.check(*pair), pairs)) == together


def test_a_photo_is_encoded_once(cat, coffee, monkeypatch):
    checker, counts = Checker(), []
    encode = checker.backbone.towers.encode_photos
    monkeypatch.setattr(
        checker.backbone.towers, "encode_photos", lambda p: counts.append(len(p)) or encode(p)
    )
    with ThreadPoolExecutor(5) as callers:
        list(callers.map(lambda text: checker.check(cat, text), TRUE_OF_CAT))
    list(checker.check_many((photo, text) for text in TRUE_OF_CAT for photo in (cat, coffee)))
    checker.check(cat, FALSE_OF_CAT)
    assert sum(counts) == 2


def test_a_photo_whose_encoding_was_interrupted_is_encoded_later(cat, monkeypatch):
    checker = Checker()
    with monkeypatch.context() as patch:
        patch.setattr(checker.backbone.towers, "encode_photos", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            checker.check(cat, TRUE_OF_CAT[0])
    assert checker.check(cat, TRUE_OF_CAT[0]).label == "supported"


def test_a_file_that_is_rewritten_for_each_pair_is_read_afresh(checker, cat, coffee, tmp_path):
    def pairs():
        for source in (cat, coffee, cat):
            yield shutil.copy(source, tmp_path / "frame.png"), TRUE_OF_CAT[0]

    assert [v.label == "supported" for v in checker.check_many(pairs())] == [True, False, True]


def test_an_endless_stream_is_taken_lazily(checker, cat):
    verdicts = checker.check_many(itertools.repeat((cat, TRUE_OF_CAT[0])))
    assert [v.label for v in itertools.islice(verdicts, 3)] == ["supported"] * 3


def test_the_caller_can_carry_on_past_bad_pairs(checker, cat, tmp_path):
    for name in ("one.jpg", "two.jpg"):
        (tmp_path / name).touch()
    good = (cat, TRUE_OF_CAT[0])
    pairs = [
        (tmp_path / "one.jpg", "A cat."),
        (tmp_path / "two.jpg", "A cat."),
        (cat, " "),
        7,
        good,
    ]
    *errors, verdict = checker.check_many(pairs, on_error="return")
    for error, cause in zip(
        errors, ["one.jpg is empty", "two.jpg is", "blank", "pair"], strict=True
    ):
        assert isinstance(error, InputError)
        assert cause in str(error)
    verdicts = checker.check_many([(cat, ""), good])
    with pytest.raises(InputError):
        next(verdicts)
    assert next(verdicts) == verdict


def test_heatmaps_lie_on_the_upright_photo(checker, cat, coffee, tmp_path):
    wide = Image.new("RGB", (900, 300))
    for left, source in ((0, cat), (450, coffee)):
        wide.paste(Image.open(source).resize((450, 300)), (left, 0))
    exif = Image.Exif()
    exif[0x0112] = 6
    wide.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.jpg", exif=exif)
    verdict = checker.check(tmp_path / "turned.jpg", "A cat and a cup.")
    cat_heat, cup_heat = verdict.heatmap(verdict.words[1]), verdict.heatmap("cup")
    assert cat_heat.shape == (300, 900)
    assert cat_heat.max(axis=0).argmax() < 450 < cup_heat.max(axis=0).argmax()
    with pytest.raises(InputError, match="not a word"):
        verdict.heatmap("zebra")


def test_the_exact_path_agrees(checker, cat):
    pairs = [(cat, text) for text in (*TRUE_OF_CAT[:2], FALSE_OF_CAT)]
    exact = Checker(exact=True)
    assert exact.fingerprint != checker.fingerprint
    for fast, slow in zip(checker.check_many(pairs), exact.check_many(pairs), strict=True):
        assert fast.probabilities == pytest.approx(slow.probabilities, abs=0.08)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 99}, "newer seesay"),
        ({"format_version": 1, "backbone": "x"}, "trained on"),
    ],
)
def test_a_model_that_cannot_be_used_says_why(tmp_path, change, cause):
    config = shutil.copytree(SHIPPED / "default", tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(SeesayError, match=cause):
        Checker(model=config.parent)

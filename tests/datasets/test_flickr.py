import json
from pathlib import Path

from seesay.datasets.published import flickr


def test_a_photo_has_one_path_in_rows_and_captions(tmp_path, monkeypatch):
    (tmp_path / "images").mkdir()
    (tmp_path / "images" / "7.jpg").write_bytes(b"photo")
    rows = {
        "snli_ve_dev.jsonl": {"sentence2": "A dog.", "gold_label": "entailment"},
        "captions.jsonl": {"split": "dev", "captions": ["A dog runs."]},
    }
    for name, row in rows.items():
        (tmp_path / name).write_text(json.dumps({"Flickr30K_ID": "7", **row}))
    monkeypatch.chdir(tmp_path / "images")
    [pair] = flickr.snli_pairs(Path(".."), "dev")
    assert flickr.captions(Path(".."), "dev") == {pair.photo: ["A dog runs."]}

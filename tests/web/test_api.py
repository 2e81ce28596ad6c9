import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

TRUE, FALSE = "A tabby cat looks at the camera.", "A train is crossing a bridge."


def test_a_check_answers_as_the_library_does(client, checker, cat):
    answer = client(checker=checker).post(
        "/api/check", files={"photo": cat}, data={"sentence": f"😀 {FALSE}"}
    )
    assert answer.json() == json.loads(json.dumps(checker.check(cat, f"😀 {FALSE}").to_dict()))
    assert answer.json()["label"] == "contradicted"


def test_many_come_back_in_order_and_a_bad_pair_costs_only_itself(client, checker, cat):
    http = client(checker=checker)
    photos = [("photo", cat), ("photo", ("notes.txt", b"no photo")), ("photo", cat)]
    answers = http.post("/api/check-many", files=photos, data={"sentence": [FALSE, TRUE, TRUE]})
    assert [answer.get("label") for answer in answers.json()] == ["contradicted", None, "supported"]
    assert answers.json()[1]["error"].startswith("notes.txt is not a photo")
    answers = http.post("/api/check-many", files=photos[:1], data={"sentence": [TRUE, "", FALSE]})
    assert [answer.get("label") for answer in answers.json()] == ["supported", None, "contradicted"]


def test_a_new_sentence_does_not_encode_the_photo_again(client, checker, cat, monkeypatch):
    http, encoded, start = client(checker=checker), [], checker.backbone.encode_prepared
    monkeypatch.setattr(
        checker.backbone, "encode_prepared", lambda photos: encoded.extend(photos) or start(photos)
    )
    for sentence in (TRUE, FALSE):
        form = {"files": {"photo": cat + b"unseen so far"}, "data": {"sentence": sentence}}
        assert sentence.split()[1] in http.post("/check/verdicts", **form).text
    assert len(encoded) == 1


def test_bad_requests_get_one_line_that_says_why(client, checker, cat, samples):
    http, one, two = client(checker=checker), [("photo", cat)], [("photo", cat)] * 2
    for path, files, data, status, why in [
        ("check", one, {}, 422, "sentence: Field required"),
        ("check", [("photo", b"")], {"sentence": TRUE}, 422, "is empty"),
        ("check", one, {"sentence": "cat " * 6000}, 422, "the limit is"),
        ("check", one, {"sentence": [TRUE, FALSE]}, 422, "check-many"),
        ("check", None, {"photo": str(samples / "chelsea.png"), "sentence": TRUE}, 422, "photo:"),
        ("check-many", two, {"sentence": [TRUE] * 3}, 422, "do not go with"),
        ("check-many", one, {"sentence": [TRUE] * 257}, 413, "256 sentences"),
    ]:
        answer = http.post(f"/api/{path}", files=files, data=data)
        assert (answer.status_code, why in answer.json()["detail"]) == (status, True), answer.text


def test_health_names_the_model_and_no_page_loads_from_the_web(client, checker):
    http = client(checker=checker)
    assert http.get("/api/health").json()["model"] == checker.fingerprint
    assert [http.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]
    assert "default-src 'self'" in http.get("/").headers["content-security-policy"]


def test_schemathesis_finds_no_server_error_and_no_undescribed_answer(serve, checker):
    schemathesis = pytest.importorskip("schemathesis")
    from schemathesis.checks import not_a_server_error
    from schemathesis.specs.openapi import checks

    schema = schemathesis.openapi.from_url(f"{serve(checker)}/openapi.json")
    wanted = [
        not_a_server_error,
        checks.status_code_conformance,
        checks.response_schema_conformance,
    ]
    photo, seen = io.BytesIO(), set()
    Image.new("RGB", (8, 8), "red").save(photo, "PNG")
    cases = [schema.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=80, suppress_health_check=list(HealthCheck))
    @given(st.one_of(cases), st.booleans())
    def fuzz(case, has_real_photo):
        # Random bytes are never a photo, so alone they would not reach the model.
        if has_real_photo and isinstance(case.body, dict):
            case.body["photo"] = (
                photo.getvalue() if case.path == "/api/check" else [photo.getvalue()]
            )
        seen.add((case.path, case.call_and_validate(checks=wanted).status_code))

    fuzz()
    assert {(f"/api/{path}", s) for path in ("check", "check-many") for s in (200, 422)} <= seen

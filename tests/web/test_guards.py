import mimetypes
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

pytest.importorskip("fastapi", reason="needs the web extra")

from seesay import InputError
from seesay.web import Access, guards

TOKEN = "a-token-for-the-tests"
FORM = {"files": {"photo": b"bytes"}, "data": {"sentence": "A cat."}}


class HeldChecker:
    """Refuses every pair, but only once it is let go."""

    fingerprint = "held"

    def __init__(self):
        self.entered, self.let_go = threading.Semaphore(0), threading.Event()

    def check_many(self, pairs, *, on_error):
        self.entered.release()
        self.let_go.wait(600)
        return (InputError("held") for _ in pairs)


def test_foreign_hosts_and_origins_are_refused(client):
    http = client()
    own = str(http.base_url).rstrip("/")
    for headers, status in [
        ({"Host": "localhost:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Origin": own}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Host": "other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "192.0.2.1"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"}, 403),
    ]:
        assert http.get("/api/health", headers=headers).status_code == status, headers
    assert http.post("/api/check", headers={"Origin": "null"}, **FORM).status_code == 403


def test_any_other_address_or_name_needs_a_token():
    for settings in [{"host": "0.0.0.0"}, {"host": ""}, {"names": ["lab"]}, {"token": "short"}]:
        with pytest.raises(InputError, match="token"):
            Access(**settings)
    access = Access("0.0.0.0", TOKEN, ["Lab.example"])
    hosts = ["192.0.2.1:8000", "lab.example", "other.example"]
    assert list(map(access.accepts_host, hosts)) == [True, True, False]


def test_a_token_is_asked_of_every_request(client):
    http = client(access=Access(token=TOKEN))
    for path in ("/", "/api/health", "/openapi.json", "/static", "/?token=é", "/?token="):
        assert http.get(path).status_code == 401
    for headers in ({"Authorization": f"Bearer {TOKEN}x"}, {"Seesay-Key": TOKEN}):
        assert http.get("/", headers=headers).status_code == 401
    assert http.get("/", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200
    signed_in = http.get(f"/?token={TOKEN}")
    assert signed_in.status_code == 200
    assert TOKEN not in signed_in.text and "set-cookie" not in signed_in.headers


def test_scripts_are_served_as_scripts_whatever_the_system_calls_them(client, monkeypatch):
    mimetypes.init()
    for suffix in (".js", ".css"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("check.js")[0] == "text/plain"
    http = client()
    kinds = [
        http.get(f"/static/{name}").headers["content-type"] for name in ("check.js", "web.css")
    ]
    assert kinds == ["text/javascript; charset=utf-8", "text/css; charset=utf-8"]
    assert http.get("/static/missing.js").status_code == 404


def test_a_large_upload_is_refused_whether_or_not_it_states_its_length(client, monkeypatch):
    monkeypatch.setattr(guards, "MAX_UPLOAD_BYTES", 1 << 20)
    http = client()
    form = {"files": {"photo": bytes(2 << 20)}, "data": {"sentence": "A cat."}}
    stated = http.post("/api/check", **form)
    assert (stated.status_code, "1 MiB" in stated.json()["detail"]) == (413, True)
    request = http.build_request("POST", "/api/check", **form)
    kind = {"Content-Type": request.headers["content-type"]}
    assert http.post("/api/check", content=iter([request.read()]), headers=kind).status_code == 413


def test_a_full_queue_refuses_at_once_and_then_recovers(client, monkeypatch):
    monkeypatch.setattr(guards, "MAX_WAITING", 2)
    held = HeldChecker()
    http = client(checker=held)
    with ThreadPoolExecutor(2) as pool:
        waiting = [pool.submit(http.post, "/api/check", **FORM) for _ in range(2)]
        assert all(held.entered.acquire(timeout=300) for _ in waiting)
        refused, health = http.post("/api/check", **FORM), http.get("/api/health")
        held.let_go.set()
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert health.status_code == 200
    answers = [*(job.result() for job in waiting), http.post("/api/check", **FORM)]
    assert [answer.json()["detail"] for answer in answers] == ["held"] * 3


def test_a_stalled_upload_gives_up_its_place(client, monkeypatch):
    monkeypatch.setattr(guards, "UPLOAD_PATIENCE", 0.05)
    with socket.create_connection(("127.0.0.1", client().base_url.port), timeout=30) as connection:
        connection.sendall(
            b"POST /api/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n"
            b"Content-Type: multipart/form-data; boundary=x\r\n\r\n"
        )
        assert connection.recv(100).startswith(b"HTTP/1.1 408")

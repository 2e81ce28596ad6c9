"""The commands of each page in docs/jobs, run as written and with the network watched."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.datasets import load_digits

PAGES = Path(__file__).parents[1] / "docs" / "jobs"
CAT, HORSES = "A tabby cat looks at the camera.", "Two men ride horses on a beach."

# As sitecustomize, this reaches child processes too. It writes a file, since callers catch errors.
WATCH = """
import os, socket, sys

def watch(event, arguments):
    is_sending = event in ("socket.connect", "socket.sendto", "socket.sendmsg")
    is_lookup = event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
    if (is_sending and arguments[0].family != getattr(socket, "AF_UNIX", None)) or (
        is_lookup and arguments[0] != "127.0.0.1"
    ):
        with open(os.path.join(os.path.dirname(__file__), "attempts"), "a") as log:
            print(event, arguments, file=log)
        raise OSError("the network is cut off")

sys.addaudithook(watch)
"""


@pytest.fixture(autouse=True)
def attempts(tmp_path, monkeypatch):
    """Work in an empty folder, and fail if any process started there tries to use the network."""
    for name in ("watch", "work"):
        (tmp_path / name).mkdir()
    (tmp_path / "watch" / "sitecustomize.py").write_text(WATCH)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "watch"), prepend=os.pathsep)
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    monkeypatch.chdir(tmp_path / "work")
    log = tmp_path / "watch" / "attempts"
    log.touch()
    yield log
    assert log.read_text() == ""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PAGES / page).read_text(), re.M | re.S)


def python_command(line):
    return [sys.executable, "-m", *shlex.split(line)]


def run(line, status=0):
    done = subprocess.run(python_command(line), capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def copy_photos(samples, folder, *names):
    Path(folder).mkdir(parents=True)
    for name in names:
        shutil.copy(samples / name, folder)


def test_cleaning_captions(checker, samples):
    audit, export, export_strictly = blocks("clean-captions.md", "sh")
    [table] = blocks("clean-captions.md", "csv")
    copy_photos(samples, "photos", "chelsea.png", "coffee.png", "rocket.jpg")
    faulty = f"coffee.png,{HORSES}\nrocket.jpg,TODO\ngone.png,A dog.\n"
    Path("photos/metadata.csv").write_text(table + faulty)

    run(audit)
    assert "coffee.png" in Path("audit/report.html").read_text("utf-8")
    run(export)
    assert Path("clean/metadata.csv").read_text() == table
    assert list(Path("clean").glob("*.*g")) == [Path("clean/chelsea.png")]
    reasons = pd.read_csv("clean/seesay-dropped.csv", index_col="image").reason
    assert (reasons["coffee.png"], reasons["gone.png"]) == ("contradicted", "error")
    run(export_strictly)
    assert Path("strict/metadata.csv").read_text() == table


def test_alt_text_in_ci(checker, samples):
    audit, accept = blocks("alt-text-in-ci.md", "sh")
    [log] = blocks("alt-text-in-ci.md", "text")
    copy_photos(samples, "site/img", "chelsea.png", "coffee.png", "rocket.jpg")
    Path("site/img/logo.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    page = (
        '<a href="/"><img src="/img/logo.svg" alt="Home"></a><img src="//a.invalid/b" alt="Map">\n'
        f'<img src="/img/chelsea.png" alt="{CAT}">\n'
        '<img src="img/coffee.png" alt="{}">\n'
        '<img src="img/rocket.jpg" {}>\n'
    )
    Path("site/index.html").write_text(page.format(HORSES, ""))
    assert run(audit, status=1).stderr.endswith(f"\n{log}Failed on 1 contradicted, 1 empty\n")
    run(accept)
    run(f"{audit} --baseline alt-baseline.json")

    Path("site/index.html").write_text(page.format("A cup of coffee on a saucer.", 'alt=""'))
    Path("site").rename("before")
    shutil.copytree("before", "site", copy_function=shutil.copy)  # as a fresh checkout is
    assert "1 judged in this run" in run(audit).stdout


def test_cleaning_descriptions(checker, samples):
    audit, export, export_strictly = blocks("clean-descriptions.md", "sh")
    table, trimmed = blocks("clean-descriptions.md", "json")
    [script] = blocks("clean-descriptions.md", "python")
    copy_photos(samples, "photos", "chelsea.png", "coffee.png")
    all_false = json.dumps({"file_name": "coffee.png", "text": HORSES})
    Path("photos/metadata.jsonl").write_text(f"{table}{all_false}\n")

    run(audit)
    assert "Trimmed 1 kept rows" in run(export).stdout
    assert Path("clean/metadata.jsonl").read_text() == trimmed
    removed = pd.read_csv("clean/seesay-trimmed.csv")
    assert list(removed.removed) == [HORSES, "They wear hats.", HORSES]
    assert list(pd.read_csv("clean/seesay-dropped.csv").image) == ["coffee.png"]
    run(export_strictly)
    assert set(pd.read_csv("strict/seesay-trimmed.csv").removed) >= set(removed.removed)

    subprocess.run([sys.executable, "-c", script], check=True)
    assert Path("cleaned.jsonl").read_text().count("\n") == 1
    assert json.loads(Path("cleaned.jsonl").read_text()) == json.loads(trimmed)


def test_cleaning_tags(checker, samples):
    audit, export = blocks("clean-lora-tags.md", "sh")
    tags, trimmed = blocks("clean-lora-tags.md", "text")
    copy_photos(samples, "train/10_ohwx", "chelsea.png")
    Path("train/10_ohwx/chelsea.txt").write_text(tags)
    Path("train/dataset.toml").write_text("[general]")

    run(audit)
    run(export)
    assert Path("clean/10_ohwx/chelsea.txt").read_text() == trimmed
    assert Path("clean/dataset.toml").read_text() == "[general]"
    assert list(pd.read_csv("clean/seesay-trimmed.csv").removed) == ["school bus"]


def test_choosing_a_captioner(checker, samples):
    by_column, by_group = blocks("choose-a-captioner.md", "sh")
    [table] = blocks("choose-a-captioner.md", "csv")
    rows = []
    for name, true in {"chelsea": CAT, "coffee": "A cup of coffee on a saucer."}.items():
        for width in (300, 320, 340, 360):
            Image.open(samples / f"{name}.png").resize((width, 240)).save(f"{name}{width}.png")
            rows.append((f"{name}{width}.png", true, f"{true} {HORSES}"))
    wide = pd.DataFrame(rows, columns=table.splitlines()[0].split(","))
    wide.to_csv("captions.csv", index=False)
    wide.melt("image", var_name="model", value_name="caption").to_csv("long.csv", index=False)

    assert "small beats large" in run(by_column).stdout
    assert "small beats large" in Path("compared/report.html").read_text("utf-8")
    summary = json.loads(run(by_group).stdout)
    small, large = summary["comparison"]["groups"]
    assert (small["false_claims"]["value"], large["false_claims"]["value"]) == (0, 0.5)
    assert (summary["comparison"]["contests"][0]["photos"], summary["judged"]) == (8, 0)


def test_the_notebook_page(checker, samples):
    [script] = blocks("../audit-frames.md", "python")
    copy_photos(samples, "photos", "chelsea.png", "coffee.png")
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert re.search(r"second +Two horses. +contradicted .*\nfirst +A cat. +supported", printed)


def test_adapting_the_model(checker, samples):
    pytest.importorskip("accelerate", reason="needs the train extra")
    before, train, after, check = blocks("adapt-the-model.md", "sh")
    [table] = blocks("adapt-the-model.md", "csv")
    Path("photos").mkdir()
    rows, finishes = [], {"Oslo": "brick.png", "Lima": "grass.png"}
    for number in range(32):
        finish, (top, left) = list(finishes)[number % 2], divmod(number // 2, 4)
        box = [128 * edge for edge in (left, top, left + 1, top + 1)]
        Image.open(samples / finishes[finish]).crop(box).save(f"photos/{number + 1:04}.png")
        rows += [
            f"{number + 1:04}.png,A tile in the {name} finish.,{str(name == finish).lower()}\n"
            for name in finishes
        ]
    header = table.splitlines(keepends=True)[0]
    Path("pairs.csv").write_text("".join([table, *rows[2:48]]))
    Path("test.csv").write_text("".join([header, *rows[48:]]))

    def percent(line, output):
        return float(re.search(rf"^{line} +([\d.]+)%", output, re.M)[1])

    shipped = run(before).stdout
    run(train)
    adapted = run(after).stdout
    assert percent("accuracy", adapted) >= 85 > percent("accuracy", shipped)
    assert percent("with a blank photo", adapted) == 50
    assert run(check).stdout.startswith("supported")


def test_linking_embeddings():
    suggest, match, suggest_more, match_again = blocks("link-embeddings.md", "sh")
    [script] = blocks("link-embeddings.md", "python")
    random, digits = np.random.default_rng(0), load_digits().data[:500]
    partner = random.permutation(500)
    other_model = np.tanh((digits - digits.mean(axis=0)) @ random.normal(size=(64, 48)) / 50)
    np.save("old.npy", digits[:450])
    np.save("later.npy", digits[450:])
    np.save("new.npy", other_model[partner.argsort()])

    def fill_in(name):
        sheet = pd.read_csv(name)
        sheet.assign(right=partner[sheet.left]).to_csv(name, index=False)

    def links():
        table = pd.read_csv("links.csv")
        assert list(table.left) == list(range(450))
        return table.known.sum(), (table.right == partner[:450]).mean()

    run(suggest)
    fill_in("known.csv")
    assert "\nreliable" in run(match).stderr
    known, share = links()
    assert (known, share > 0.8) == (20, True)

    run(suggest_more)
    fill_in("more.csv")
    run(match_again)
    known, share = links()
    assert (known, share > 0.8) == (30, True)

    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert np.mean(np.array(re.findall(r"\d+", printed), int) == partner[450:]) > 0.7


def test_the_demo_and_matching_photos_need_no_network(checker, samples):
    assert "supported" in run("seesay demo").stdout
    copy_photos(samples, "photos", "chelsea.png", "coffee.png")
    Path("captions.txt").write_text(f"A cup of coffee.\n{CAT}\n")
    assert "chelsea.png,1," in run("seesay match photos captions.txt --top 1 --verify").stdout


def test_another_cached_encoder_needs_no_network(samples):
    pytest.importorskip("timm", reason="needs the encoders extra")
    from huggingface_hub import hf_hub_download

    hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    copy_photos(samples, "photos", "chelsea.png", "coffee.png", "rocket.jpg")
    assert run("seesay suggest photos -n 1 --photo-encoder resnet18.a1_in1k").stdout


def test_serving_needs_no_network(checker, samples, monkeypatch):
    httpx = pytest.importorskip("httpx2", reason="needs the dev extra")
    monkeypatch.delenv("SEESAY_TOKEN", raising=False)
    command = python_command("seesay serve --port 0")
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip() + "api/check"
            photo = {"photo": (samples / "chelsea.png").read_bytes()}
            answer = httpx.post(
                address, data={"sentence": CAT}, files=photo, trust_env=False, timeout=None
            )
            assert answer.json()["label"] == "supported"
        finally:
            server.terminate()


def test_the_watch_sees_a_download(attempts, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("HF_HUB_CACHE", "empty")
        run("seesay demo", status=2)
    assert "socket." in attempts.read_text()
    attempts.write_text("")

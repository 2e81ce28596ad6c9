"""Takes web.png, review.png and report.png in this folder again, with the installed model.

python docs/take_pictures.py

The photos are those of `seesay demo`. Needs the dev extra, and `chromium`.
"""

import csv
import io
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect, sync_playwright

PHOTOS = Path(__file__).parents[1] / "src/seesay/cli/demo"
CAPTIONS = [
    ("chelsea", "A rocket stands on a launch pad at dusk."),
    ("rocket", "A close view of a tabby cat."),
    ("coffee", "A cup of coffee and a slice of pizza."),
    ("astronaut", "IMG_1234"),
    ("astronaut", "A smiling woman in an orange suit."),
    ("coffee", "A cup of coffee on a saucer."),
]
SENTENCES = "A cup of coffee with a spoon on a saucer.\nA slice of pizza on a wooden table."
SEESAY = [sys.executable, "-m", "seesay"]


def write_data_set(folder):
    folder.mkdir()
    files = {path.stem: path for path in PHOTOS.iterdir()}
    with (folder / "metadata.csv").open("w", newline="") as table:
        rows = [(files[stem].name, caption) for stem, caption in CAPTIONS]
        csv.writer(table).writerows([("file_name", "text"), *rows])
    return {stem: shutil.copy(files[stem], folder) for stem, _ in CAPTIONS}


def save(page, name, down_to):
    box = page.locator(down_to).first.bounding_box()
    part = {"x": 0, "y": 0, "width": 1200, "height": box["y"] + box["height"] + 10}
    picture = Image.open(io.BytesIO(page.screenshot(clip=part))).convert("RGB")
    picture.save(Path(__file__).with_name(name), optimize=True)


def take(page, address, photo, report):
    page.goto(address.removesuffix("review"))
    page.get_by_label("Choose a photo").set_input_files(photo)
    page.get_by_label("Sentences, one a line").fill(SENTENCES)
    page.get_by_role("button", name="spoon").focus()
    save(page, "web.png", ".columns")
    page.goto(address)
    expect(page.locator("#kept")).to_contain_text("keeps")
    save(page, "review.png", "#view")
    page.goto(report.as_uri())
    page.wait_for_function("[...document.images].every((image) => image.complete)")
    save(page, "report.png", ".card")


def main():
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        files = write_data_set(Path(scratch, "photos"))
        subprocess.run([*SEESAY, "audit", "photos", "--out", "audit"], cwd=scratch, check=True)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1600})
        serve = [*SEESAY, "serve", "audit", "--port", "0"]
        with subprocess.Popen(serve, cwd=scratch, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().strip()
                take(page, address, files["coffee"], Path(scratch, "audit/report.html"))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()

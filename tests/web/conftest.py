import runpy
import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

UNNAMED = """() => [...document.querySelectorAll("input, textarea, button, a, img")]
  .filter((e) => !(e.labels?.length || e.ariaLabel || e.type === "hidden" || e.hasAttribute("alt")))
  .filter((e) => e.matches("textarea") || !e.textContent).length"""


@pytest.fixture(scope="session", autouse=True)
def web_extra():
    pytest.importorskip("fastapi", reason="needs the web extra")


@pytest.fixture
def shop(tmp_path):
    """The audit tests' data sets of plain colours, with their stand-in for the model."""
    return runpy.run_path(str(Path(__file__).parents[1] / "auditing/conftest.py"))["Workshop"](
        tmp_path
    )


@pytest.fixture
def serve(shop):
    """Starts a real server on loopback, and returns its address. Given that, it starts again."""
    from seesay.web import create_app
    from seesay.web.server import address_of, listen, server_for

    running = {}

    def start(checker=shop.checker, *, again=None, **options):
        if again:
            running.pop(again).close()
        stack = ExitStack()
        listener = stack.enter_context(
            listen("127.0.0.1", int(again.split(":")[2]) if again else 0)
        )
        server, address = server_for(create_app(checker, **options)), address_of(listener)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        running[address] = stack
        return address

    yield start
    for stack in running.values():
        stack.close()


@pytest.fixture
def client(serve):
    """Starts a server, and returns a client of it."""
    httpx = pytest.importorskip("httpx2")
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            httpx.Client(base_url=serve(**options), timeout=300, trust_env=False)
        )


class Tab:
    """A browser's page, with the waiting that a person does by looking."""

    def __init__(self, page):
        self._page = page

    def __getattr__(self, name):
        return getattr(self._page, name)

    def open(self, address):
        self.goto(address)
        self.wait_for_selector("footer")
        return self.settled()

    def settled(self):
        self.wait_for_selector("#main[aria-busy=true]", state="detached")
        return self

    def press(self, *keys):
        for key in keys:
            self.keyboard.press(key)
            self.settled()

    def hold(self, pattern):
        """Delays requests, as a slow server would, until the function that it returns is called."""
        held = []
        self.route(pattern, lambda route: held.append(route))

        def let_go():
            while not held:
                self.wait_for_timeout(10)
            for route in held:
                route.continue_()
            self.unroute(pattern)
            self.settled()

        return let_go


@pytest.fixture
def new_tab(browser, serve):
    """At a phone's width. No page may fail, overflow, lack a label or ask another host."""
    context, trouble = browser.new_context(viewport={"width": 360, "height": 700}), []
    own = ("http://127.0.0.1:", "data:", "blob:", "file:")
    context.on("request", lambda sent: sent.url.startswith(own) or trouble.append(sent.url))
    context.on("console", lambda note: "status of 4" in note.text or trouble.append(note.text))
    context.on("weberror", lambda failure: trouble.append(failure.error))
    context.on("dialog", lambda dialog: (trouble.append(dialog), dialog.dismiss()))
    yield lambda: Tab(context.new_page())
    for page in context.pages:
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert (page.evaluate(UNNAMED), page.locator("img[src=x]").count(), trouble) == (0, 0, [])
    context.close()


@pytest.fixture
def tab(new_tab):
    return new_tab()


@pytest.fixture(scope="session")
def cat(samples):
    return (samples / "chelsea.png").read_bytes()


@pytest.fixture
def photos(tmp_path, samples):
    """A folder with a cat, a cup and a rocket."""
    (tmp_path / "photos").mkdir()
    for name in ("chelsea.png", "coffee.png", "rocket.jpg"):
        shutil.copy(samples / name, tmp_path / "photos")
    return tmp_path / "photos"

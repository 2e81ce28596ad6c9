import threading
from contextlib import ExitStack

import pytest


@pytest.fixture(scope="session", autouse=True)
def web_extra():
    pytest.importorskip("fastapi", reason="needs the web extra")


@pytest.fixture
def serve(checker):
    """Starts a real server on a free loopback port, and returns its address."""
    from seesay.web import create_app
    from seesay.web.server import address_of, listen, server_for

    with ExitStack() as stack:

        def start(checker=checker, **options):
            listener = stack.enter_context(listen("127.0.0.1", 0))
            server, address = server_for(create_app(checker, **options)), address_of(listener)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            stack.callback(thread.join)
            stack.callback(setattr, server, "should_exit", True)
            return address

        yield start


@pytest.fixture
def client(serve):
    """Starts a server, and returns a client of it."""
    httpx = pytest.importorskip("httpx2")
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            httpx.Client(base_url=serve(**options), timeout=300, trust_env=False)
        )


@pytest.fixture(scope="session")
def cat(samples):
    return (samples / "chelsea.png").read_bytes()

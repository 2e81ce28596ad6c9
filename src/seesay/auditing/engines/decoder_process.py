"""What runs in a process that decodes photos. It imports little, so that it starts quickly."""

import faulthandler
import os
import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from multiprocessing.shared_memory import SharedMemory
from typing import Any

from seesay.backbones.views import Views
from seesay.errors import InputError

OUTBOX_BYTES = 16 << 20  # only the pages that are used take memory
_attached: Callable[[str], Any] = cache(SharedMemory)


def start(lifeline: Connection) -> None:
    """The process ends as soon as the other end of `lifeline` closes, however that comes about."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    silence = os.open(os.devnull, os.O_WRONLY)
    for stream in (1, 2):  # a crash or a decoder's complaint belongs in its row, not in the log
        os.dup2(silence, stream)
    threading.Thread(target=watch, daemon=True).start()


def decode(content: bytes, views: Views, patience: float, outbox: str) -> str | None:
    """Leave the prepared photo in the shared memory `outbox`, or say why there is none.

    It is not returned: loky waits for ever for the rest of a long result whose sender has died.
    """
    # This timer runs outside Python, so it ends a hang in C too, even if the parent has died.
    faulthandler.dump_traceback_later(patience, exit=True)
    try:
        photo = views.prepare(content)
    except (InputError, MemoryError) as error:
        return str(error) or "the photo does not fit in memory"
    finally:
        faulthandler.cancel_dump_traceback_later()
    answer = pickle.dumps(photo)
    _attached(outbox).buf[: len(answer)] = answer
    return None

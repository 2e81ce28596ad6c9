"""A process that decodes photos, so that a decoder's crash or hang takes nothing else with it.

It runs as a script: multiprocessing would import the caller's own script again.
"""

import faulthandler
import io
import os
import signal
import struct
import sys

from PIL import Image

from seesay.backbones.siglip import prepare
from seesay.errors import InputError

REQUEST = struct.Struct("<Q")  # the length of the file that follows
# The photo's width and height, then the lengths of what follows: pixels, thumbnail and error.
REPLY = struct.Struct("<5I")


def _reply(content: bytes) -> bytes:
    try:
        photo = prepare(content)
    except (InputError, MemoryError) as error:
        problem = (str(error) or "the photo does not fit in memory").encode(errors="replace")
        return REPLY.pack(0, 0, 0, 0, len(problem)) + problem
    thumbnail = io.BytesIO()
    Image.fromarray(photo.pixels).save(thumbnail, "JPEG", quality=72)
    lengths = photo.pixels.nbytes, thumbnail.tell(), 0
    return REPLY.pack(*photo.size, *lengths) + photo.pixels.tobytes() + thumbnail.getvalue()


def serve(patience: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a decoder that prints must not garble the replies
    reply = REPLY.pack(0, 0, 0, 0, 0)  # says that the imports worked
    while True:
        replies.write(reply)
        replies.flush()
        header = requests.read(REQUEST.size)
        if len(header) < REQUEST.size:
            return
        content = requests.read(*REQUEST.unpack(header))
        # This timer runs outside Python, so it ends a hang in C too, even if the parent has died.
        faulthandler.dump_traceback_later(patience, exit=True)
        reply = _reply(content)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve(float(sys.argv[1]))

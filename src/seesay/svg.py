"""SVG drawn as a browser draws it in an `<img>`: with no script, no network and no other file.

A few lines of SVG can ask for hours or gigabytes, so resvg runs in a process of its own.
"""

import faulthandler
import os
import re
import subprocess
import sys

from seesay.errors import InputError

MAX_BYTES = 32 << 20
MAX_SECONDS = 20
MAX_MEMORY = 2 << 30
SIDE = 768  # of the longer side, in pixels
_REFUSED = 3  # the process's exit status once it has said what is wrong
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:\s|<\?.*?\?>|<!--.*?-->)*+<(?:!DOCTYPE\s+|\w+:)?svg\b", re.DOTALL
)


def is_svg(content: bytes) -> bool:
    return _START.match(content) is not None


def to_png(content: bytes) -> bytes:
    if len(content) > MAX_BYTES:
        raise InputError(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    # -P: nothing is imported from the working folder, which may be a stranger's data.
    command = [sys.executable, "-P", __file__, str(MAX_SECONDS)]
    done = subprocess.run(command, input=content, capture_output=True)
    if done.returncode == _REFUSED:
        raise InputError(" ".join(done.stdout.decode().split())[:200])
    if done.returncode:
        raise InputError(f"it takes over {MAX_SECONDS} seconds, or too much memory")
    return done.stdout


def _self_contained(content: bytes) -> str:
    """resvg would read any file that an `<image>` or an `<feImage>` names."""
    from defusedxml import ElementTree

    root = ElementTree.fromstring(content, forbid_entities=False)  # Illustrator declares some
    for element in root.iter():
        for name, value in element.items():
            if name.endswith("href") and not value.strip().startswith(("#", "data:")):
                del element.attrib[name]
    return str(ElementTree.tostring(root, encoding="unicode"))


def _draw(seconds: float) -> None:
    import resvg_py

    faulthandler.dump_traceback_later(seconds, exit=True)  # even if the parent has died
    if sys.platform == "linux":  # the only system that enforces it
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    try:
        png = resvg_py.svg_to_bytes(
            drawing := _self_contained(sys.stdin.buffer.read()),
            skip_system_fonts="text" not in drawing,  # listing them takes longer than an icon
            width=SIDE,
            height=SIDE,
            dpi=96,
            resources_dir=os.devnull,  # an `#id` that is not there is tried as a file's name
        )
    except (SyntaxError, ValueError, LookupError, RecursionError) as error:
        sys.stdout.buffer.write(str(error).encode(errors="replace"))
        sys.exit(_REFUSED)
    sys.stdout.buffer.write(png)


if __name__ == "__main__":
    _draw(float(sys.argv[1]))

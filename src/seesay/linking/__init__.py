"""From files to vectors to links, and pairing by hand."""

from seesay.linking.linker import Linker
from seesay.linking.run import link

__all__ = ["Linker", "link"]

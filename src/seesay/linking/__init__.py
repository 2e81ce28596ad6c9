"""From files to vectors to links, and pairing by hand."""

from seesay.linking.linker import Linker

__all__ = ["Linker"]

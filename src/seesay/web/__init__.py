"""The local web page and HTTP API: parse a request, call the library, show the answer."""

from seesay.web.app import create_app
from seesay.web.guards import Access

__all__ = ["Access", "create_app"]

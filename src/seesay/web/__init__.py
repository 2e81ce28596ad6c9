"""The local web page and HTTP API: parse a request, call the library, show the answer."""

from seesay.errors import needs_extra

with needs_extra("web", "The web page"):
    import python_multipart  # noqa: F401 (FastAPI would ask for it only later, with a traceback)

    from seesay.web.app import create_app
    from seesay.web.guards import Access

__all__ = ["Access", "create_app"]

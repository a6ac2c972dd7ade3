"""The web app: a page and an HTTP API over the library."""

from longlook.web.guard import Access
from longlook.web.server import create_app, listen, serve
from longlook.web.setup import Setup

__all__ = ["Access", "Setup", "create_app", "listen", "serve"]

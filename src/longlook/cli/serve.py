"""`longlook serve`."""

import os
import socket
import sys
import threading
import webbrowser
from typing import Annotated
from urllib.parse import urlencode

import typer

from longlook.cli import options as flags
from longlook.extras import require


def serve(
    sources: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[VIDEO_OR_FOLDER]...", help="What may be read. By default, the current folder."
        ),
    ] = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in, with a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8765,
    token: Annotated[
        str | None, typer.Option(envvar="LONGLOOK_TOKEN", help="Ask for this. One is made up when needed.")
    ] = None,
    name: Annotated[
        list[str] | None, typer.Option(metavar="HOST", help="Also answer to this host name, with a token.")
    ] = None,
    urls: Annotated[bool, typer.Option("--urls", help="Let the page download videos from URLs.")] = False,
    browser: Annotated[bool, typer.Option(help="Open the page, when started from a terminal.")] = True,
    strategy: flags.Strategy = "scout",
    model: flags.Model = None,
    base_url: flags.BaseUrl = None,
    max_frames: flags.MaxFrames = None,
    max_tokens: flags.MaxTokens = None,
    max_cost: flags.MaxCost = None,
    max_seconds: flags.MaxSeconds = None,
) -> None:
    """Ask, search and explore in a browser. The limits apply to each question."""
    require("web", "The web app")

    from longlook import web
    from longlook.background import wait_for
    from longlook.settings import load_settings
    from longlook.shelf import Shelf
    from longlook.strategies import load_strategy
    from longlook.video.sources import locate

    limits = {"frames": max_frames, "tokens": max_tokens, "cost": max_cost, "seconds": max_seconds}
    load_strategy(strategy).budget(False, **limits)  # a mistake shows now, and not at the first question
    load_settings(model=model, base_url=base_url)
    shelf = Shelf([locate(source) for source in sources or ["."]], urls)
    keywords = {"base_url": base_url} | {f"max_{key}": limit for key, limit in limits.items()}

    access = web.Access.for_host(host, token, name or ())
    app = web.create_app(web.Setup(shelf, strategy, model, keywords), access)
    listener = web.listen(host, port)
    shown = socket.gethostname() if host in ("0.0.0.0", "::", "") else f"[{host}]" if ":" in host else host
    address = f"http://{shown}:{listener.getsockname()[1]}/"
    address += f"?{urlencode({'token': access.token})}" if access.token else ""
    typer.echo(address)
    typer.echo("Open that address in a browser. Ctrl-C stops the server.", err=True)
    if browser and sys.stdout.isatty() and not access.token:  # a browser's arguments are no secret
        threading.Thread(target=_open_page, args=[address], daemon=True).start()
    wait_for(web.serve(app, listener))


def _open_page(address: str) -> None:
    """With no display, `webbrowser` would start a text browser in this terminal."""
    if sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        webbrowser.open(address)

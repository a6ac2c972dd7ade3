"""`longlook mcp`."""

from pathlib import Path
from typing import Annotated

import typer

from longlook.errors import InputError
from longlook.extras import require
from longlook.paths import runs_folder


def mcp(
    folders: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FOLDER]...", help="Folders or files to read. By default, the current folder."
        ),
    ] = None,
    urls: Annotated[bool, typer.Option("--urls", help="Let tools download videos from URLs.")] = False,
    clips: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Where clips go. By default, beside the stored runs."),
    ] = None,
    model: Annotated[str | None, typer.Option(help="For the ask tool alone, as in `longlook ask`.")] = None,
    base_url: Annotated[str | None, typer.Option(metavar="URL", help="That model's server.")] = None,
    max_cost: Annotated[float | None, typer.Option(metavar="USD", help="The most one ask may spend.")] = None,
) -> None:
    """Let a coding agent look through videos: an MCP server on standard input and output."""
    require("mcp", "The MCP server")
    here = Path.cwd()
    if not folders and Path.home().is_relative_to(here):  # where desktop hosts start their servers
        raise InputError(f"All of {here} would be readable. Name the videos' folder: longlook mcp FOLDER.")

    from longlook.mcp import Setup, serve
    from longlook.shelf import Shelf

    clips = (clips or runs_folder().with_name("clips")).expanduser().absolute()
    serve(Setup(Shelf(folders or [here], urls), clips, model, base_url, max_cost))

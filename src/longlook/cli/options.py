"""Arguments that several commands share."""

from typing import Annotated

import typer

Source = Annotated[str, typer.Argument(metavar="VIDEO", help="A file, a folder or a URL.")]
Start = Annotated[str, typer.Option("--from", metavar="TIME", help="Where to start: 75, 1:15 or 1h5m.")]
End = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Where to end.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

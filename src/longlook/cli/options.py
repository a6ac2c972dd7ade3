"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

Source = Annotated[str, typer.Argument(metavar="VIDEO", help="A file, a folder or a URL.")]
Start = Annotated[str, typer.Option("--from", metavar="TIME", help="Where to start: 75, 1:15 or 1h5m.")]
End = Annotated[str | None, typer.Option("--to", metavar="TIME", help="Where to end.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Csv = Annotated[bool, typer.Option("--csv", help="Print a row for each moment, for a spreadsheet.")]
Clips = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Save each moment as a video.")]
Strategy = Annotated[str, typer.Option(help="How to look: NAME or NAME:KEY=VALUE,...")]
Model = Annotated[str | None, typer.Option(help="local:HUB_NAME_OR_FOLDER, or PROVIDER:NAME.")]
BaseUrl = Annotated[str | None, typer.Option(metavar="URL", help="An OpenAI-compatible server.")]
Subtitles = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="By default, those beside or in the video, or else its speech."),
]
MaxFrames = Annotated[int | None, typer.Option(help="Show the model at most this many.")]
MaxTokens = Annotated[int | None, typer.Option(help="Input and output, over all calls.")]
MaxCost = Annotated[float | None, typer.Option(metavar="USD", help="Never spend more.")]
MaxSeconds = Annotated[
    float | None, typer.Option(help="Then give the best so far. Counted once the model is loaded.")
]
Report = Annotated[
    Path | None,
    typer.Option(metavar="FILE.html", help="Also save the answer, evidence and steps as one page."),
]

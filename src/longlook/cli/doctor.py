"""`longlook doctor`"""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from longlook.cli.display import printable
from longlook.cli.options import BaseUrl, Json
from longlook.errors import InputError
from longlook.paths import config_file

_COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


def doctor(
    model: Annotated[str | None, typer.Option(help="The model to check, if not the default.")] = None,
    base_url: BaseUrl = None,
    save: Annotated[bool, typer.Option("--save", help="Make the model the default if it passes.")] = False,
    as_json: Json = False,
) -> None:
    """Check decoding, the device, the cache and the model. A hosted model gets a few short calls."""
    from longlook.doctor import run_checks
    from longlook.settings import load_settings, save_default

    settings = load_settings(model=model, base_url=base_url)
    if save and settings.model is None:
        raise InputError("There is no model to save. Name one with --model.")
    checks = []
    for check in run_checks(settings):
        checks.append(check)
        if not as_json:
            status = typer.style(f"{check.status:8}", fg=_COLOURS[check.status])
            typer.echo(f"{status}{check.name:10}{printable(check.detail)}")
    if as_json:
        typer.echo(json.dumps([asdict(check) for check in checks], indent=2))
    failed = any(check.status == "failed" for check in checks)
    if save and not failed:
        save_default(settings)
        typer.echo(f"Saved {settings.model} as the default in {config_file()}. Keys are not saved.", err=True)
    elif save:
        typer.echo("Nothing was saved, because a check failed.", err=True)
    if failed:
        raise typer.Exit(1)

"""Finding a model's files: in a folder, already downloaded, or on the Hugging Face hub."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from huggingface_hub import snapshot_download
from huggingface_hub.errors import DryRunError, HFValidationError, LocalEntryNotFoundError

from longlook import events
from longlook.errors import InputError, LonglookError
from longlook.models.embedded.defaults import SMALL_MODEL

# Safetensors only, since pickled weights can run code. Subfolders hold exports for other runtimes.
_WANTED = ["*.json", "*.jinja", "*.txt", "*.model", "*.safetensors"]
_UNWANTED = ["*/*"]


@dataclass(frozen=True)
class Weights:
    name: str
    folder: Path
    revision: str
    """Changes whenever the weights do, so it can key cached work."""


def downloaded(name: str) -> Weights | None:
    """A model of the hub, if it is on this machine. Once it is, the network is never asked again."""
    with suppress(LocalEntryNotFoundError):
        folder = Path(
            snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, local_files_only=True)
        )
        if any(folder.glob("*.safetensors")):
            return Weights(name, folder, folder.name)
    return None


def fetch(name: str) -> Weights:
    folder = Path(name).expanduser()
    if (folder / "config.json").is_file():
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in folder.iterdir()]
        return Weights(name, folder, repr((folder.resolve(), sorted(files))))
    try:
        if weights := downloaded(name):
            return weights
        folder = _download(name)
    except (HFValidationError, DryRunError):
        raise InputError(
            f"Cannot find the model {name!r}: it is not a model's folder, and the Hugging Face hub did not "
            f"serve it. Check the name and the network, or try --model local:{SMALL_MODEL}."
        ) from None
    return Weights(name, folder, folder.name)


def _download(name: str) -> Path:
    try:
        files = snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, dry_run=True)
        if not any(file.filename.endswith(".safetensors") for file in files):
            raise InputError(
                f"{name} has no safetensors weights. Name the original model, not an export of it."
            )
        size = sum(file.file_size or 0 for file in files if file.will_download)
        events.notice(f"Downloading {name} ({size / 1e9:.1f} GB). This happens once.")
        return Path(snapshot_download(name, allow_patterns=_WANTED, ignore_patterns=_UNWANTED))
    except DryRunError:
        raise
    except OSError as error:
        cause = str(error).partition("\n")[0]
        raise LonglookError(f"Cannot download {name}: {cause} Run the command again to go on.") from error

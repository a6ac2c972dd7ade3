"""Libraries that a plain install lacks."""

from importlib.util import find_spec

from longlook.errors import InputError

_MODELS = ("torch", "torchvision", "transformers", "accelerate", "llguidance", "num2words", "psutil")
_PACKAGES = {
    "local": (*_MODELS, "onnxruntime", "rapidocr", "sentencepiece", "silero_vad"),
    "eval": ("matplotlib", "pyarrow"),
    "mcp": ("mcp",),
    "ray": ("ray",),
    "train": ("datasets", "peft", "trl"),
    "web": ("fastapi", "uvicorn"),
}


def is_installed(extra: str) -> bool:
    return all(map(find_spec, _PACKAGES[extra]))


def how_to_install(extra: str) -> str:
    return f'Run `pip install ".[{extra}]"` in longlook\'s folder'  # cmd.exe knows no single quotes


def require(extra: str, feature: str, alternative: str | None = None) -> None:
    if not is_installed(extra):
        cure = ", or ".join(filter(None, [how_to_install(extra), alternative]))
        raise InputError(f"{feature} needs the `{extra}` extra. {cure}.")

"""Libraries that a plain install lacks."""

from importlib.util import find_spec

from longlook.errors import InputError


def require(package: str, feature: str, extra: str) -> None:
    if not find_spec(package):
        raise InputError(
            f"{feature} needs the `{extra}` extra. Run `pip install '.[{extra}]'` in longlook's folder."
        )

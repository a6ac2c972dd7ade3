"""Failures that a user can act on. Each message is one line: the cause, then the cure."""


class LonglookError(Exception):
    """Something went wrong that is not a bug in longlook."""

    exit_code = 1


class InputError(LonglookError, ValueError):
    """The file, time, model name or setting that was given cannot be used."""

    exit_code = 2

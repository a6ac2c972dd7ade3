from tests.index.speech.tones import ears  # noqa: F401

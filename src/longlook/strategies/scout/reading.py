"""The text in one frame."""

from longlook import extras
from longlook.run import Quote
from longlook.video import Frame


async def written_on(frame: Frame) -> Quote | None:
    """Give a frame at full resolution. None if it has no text, or OCR is not installed."""
    if not extras.is_installed("local"):
        return None
    from longlook.models.embedded.ocr import read_text

    text = " | ".join(line.text for line in await read_text(frame.image))
    return Quote("screen", frame.position, text) if text else None

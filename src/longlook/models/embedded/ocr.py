"""Reading the text in a picture, with the two models that come inside RapidOCR's wheel."""

import asyncio
import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cmp_to_key
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from longlook import extras
from longlook.boxes import Box
from longlook.video.pool import CORES

Pixels = NDArray[np.uint8]
Corners = NDArray[np.float32]

MODELS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}
_SURE = 0.8  # below this mean confidence, a reading is mostly texture taken for letters
_LONGEST_SIDE = 2560  # for finding lines. They are always read from the original pixels
_busy = threading.Lock()


@dataclass(frozen=True)
class Line:
    text: str
    box: Box
    """In fractions of the picture."""


async def read_text(image: Image.Image) -> list[Line]:
    """The lines in a frame or a crop, in reading order."""
    require()
    pixels = np.ascontiguousarray(np.asarray(image.convert("RGB"))[..., ::-1])
    enlarged = float(np.clip(640 / max(image.size), 1, 3))
    lines = []
    for corners in await asyncio.to_thread(list, locate(pixels, enlarged)):
        if text := await asyncio.to_thread(recognise, pixels, corners):
            shares = (corners / image.size).clip(0, 1)
            lines.append(Line(text, (*shares.min(axis=0).tolist(), *shares.max(axis=0).tolist())))
    return sorted(lines, key=lambda line: reading_order(line.box))


def same_row(a: Box, b: Box) -> bool:
    return abs(a[1] + a[3] - b[1] - b[3]) < min(a[3] - a[1], b[3] - b[1])


def _compare(a: Box, b: Box) -> int:
    return int(np.sign(a[0] - b[0] if same_row(a, b) else a[1] + a[3] - b[1] - b[3]))


reading_order = cmp_to_key(_compare)
"""A sort key for boxes: row by row, and from the left within a row."""


def require() -> None:
    extras.require("local", "Reading on-screen text")


def locate(pixels: Pixels, scale: float) -> Iterator[Corners]:
    """The four corners of each line, looked for in the picture resized by `scale`."""
    import cv2

    scale = min(scale, _LONGEST_SIDE / max(pixels.shape))
    height, width = (max(1, round(side * scale)) for side in pixels.shape[:2])
    resized = cv2.resize(
        pixels, (width, height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    )
    # The model takes multiples of 32, and RapidOCR would stretch the picture to get them.
    padded = cv2.copyMakeBorder(resized, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
    boxes = _run(padded, use_det=True, use_rec=False).boxes
    for corners in () if boxes is None else boxes:
        yield (corners / scale).astype(np.float32)


def recognise(pixels: Pixels, corners: Corners) -> str:
    """One line's text. It is empty if the model is unsure, or sees neither a letter nor a digit."""
    from rapidocr.utils.process_img import get_rotate_crop_image

    result = _run(get_rotate_crop_image(pixels, corners), use_det=False, use_rec=True)
    text = " ".join(result.txts[0].split()) if result.txts and result.scores[0] >= _SURE else ""
    return text if any(character.isalnum() for character in text) else ""


def _run(pixels: Any, **steps: bool) -> Any:
    with _busy:
        return _engine()(pixels, use_cls=False, **steps)


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    threads = os.environ.get("OMP_NUM_THREADS", "")  # as torch's models obey it
    # Given a model's path, RapidOCR never turns to the network.
    paths = {f"{step}.model_path": str(files("rapidocr") / "models" / name) for step, name in MODELS.items()}
    return RapidOCR(
        params={
            **paths,
            "Global.log_level": "critical",
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": _LONGEST_SIDE,
            "Rec.rec_img_shape": [3, 48, 96],  # the least width that a line is padded to
            "EngineConfig.onnxruntime.intra_op_num_threads": int(threads) if threads.isdigit() else CORES,
        }
    )

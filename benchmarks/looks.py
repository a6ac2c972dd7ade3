"""Time each look of LensWalk and VideoZoomer beside the papers' way, and print a Markdown table.

    python benchmarks/looks.py VIDEO [--runs N] [--only LOOK ...]

The video must last ten minutes or more. OpenCV and decord are in the `bench` dependency group.
Ours is a whole run with a model that replies at once. A look lasts from the reply that asks for it until the
model has every frame as base64 JPEG, with the trace saved. The glance also counts opening the file.
The papers' way reopens the file, seeks each frame, resizes and encodes. A scan's slices share the cores.
"""

import argparse
import base64
import io
import json
import math
import os
import statistics
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter

import cv2
import decord
from PIL import Image

import longlook
from longlook.models import Limits, Message, Reply, Spend, ToolCall
from longlook.video.pool import CORES


@dataclass
class Case:
    strategy: str
    reply: Message | None
    """What asks for the look. The glance needs nothing."""
    groups: list[list[float]]
    """The frames' times, for each opening of the file."""
    side: int | None = None
    """The longest side. Without it, VideoZoomer's limit on area applies."""


def cases(duration: float) -> dict[str, Case]:
    def times(start, seconds, count):
        return [start + seconds * n / count for n in range(count)]

    def interval(start, seconds):
        return {"start_sec": start, "end_sec": start + seconds}

    def call(name, **arguments):
        return Message("assistant", calls=[ToolCall(name, json.dumps({"query": "What?", **arguments}))])

    def zoom(seconds, fps):
        text = f"<video_zoom>{json.dumps({'segment': [middle, middle + seconds], 'fps': fps})}</video_zoom>"
        return Case("zoomer:glance=1", Message("assistant", [text]), [times(middle, seconds, 16)])

    starts = [round(duration * share) + 0.3 for share in (0.1, 0.37, 0.6, 0.85)]
    middle, sixth = starts[1], duration / 6
    scan = call("scan_observer", global_interval=interval(0, duration), num_slices=6, fps=1)
    focus = call("segment_observer", interval=interval(middle, 32))
    stitch = call("stitched_observer", segments=[interval(start, 32) for start in starts])
    return {
        "scan": Case("lenswalk:calls=2", scan, [times(n * sixth, sixth, 30) for n in range(6)], 512),
        "focus": Case("lenswalk:calls=2", focus, [times(middle, 32, 32)], 720),
        "stitch": Case("lenswalk:calls=2", stitch, [[t for s in starts for t in times(s, 32, 32)]], 720),
        "glance": Case("zoomer:zooms=0", None, [times(0, duration, 64)]),
        "zoom-2fps": zoom(8, 2),
        "zoom-8fps": zoom(2, 8),
    }


class Instant:
    """Asks for one look, and notes when its frames have arrived."""

    name, small, priced = "instant", False, True
    limits = Limits(1000, 2048, 2048**2, 10**6, concurrency=8)

    def __init__(self, asking: Message | None) -> None:
        self._asking, self._sent = asking, set()
        self.frames = 0
        self.asked = self.ready = perf_counter()

    def worst_case(self, request):
        return Spend()

    async def reply(self, request):
        new = [base64.b64encode(picture.jpeg) for picture in request.pictures if picture not in self._sent]
        self._sent.update(request.pictures)
        if self._asking:
            message, self._asking, self.asked = self._asking, None, perf_counter()
            return Reply(message, Spend())
        if new:
            self.frames, self.ready = self.frames + len(new), perf_counter()
        return Reply(Message("assistant", ["<answer>A</answer>"]), Spend())


def ours(path: str, case: Case, frames: str) -> float:
    with tempfile.TemporaryDirectory() as os.environ["LONGLOOK_HOME"]:
        model = Instant(case.reply)
        with longlook.Video(path) as video:
            longlook.ask(video, "What?", ["Yes", "No"], f"{case.strategy},frames={frames}", model)
    assert model.frames == sum(map(len, case.groups)), f"{model.frames} frames arrived"
    return model.ready - model.asked


def size_for(width: int, height: int, side: int | None) -> tuple[int, int]:
    scale = min(1, side / max(width, height) if side else math.sqrt(100_352 / (width * height)))
    return int(width * scale), int(height * scale)


def by_opencv(path: str, times: list[float], side: int | None) -> None:
    capture = cv2.VideoCapture(path)
    for time in times:
        capture.set(cv2.CAP_PROP_POS_FRAMES, int(time * capture.get(cv2.CAP_PROP_FPS)))
        frame = capture.read()[1]
        frame = cv2.resize(frame, size_for(frame.shape[1], frame.shape[0], side))
        base64.b64encode(cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 90])[1])


def by_decord(path: str, times: list[float], side: int | None) -> None:
    reader = decord.VideoReader(path)
    for frame in reader.get_batch([int(time * reader.get_avg_fps()) for time in times]).asnumpy():
        image, data = Image.fromarray(frame), io.BytesIO()
        image.resize(size_for(*image.size, side), Image.Resampling.LANCZOS).save(data, "JPEG", quality=90)
        base64.b64encode(data.getvalue())


def theirs(path: str, case: Case, read) -> float:
    start = perf_counter()
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(lambda times: read(path, times, case.side), case.groups))
    return perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("video")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=cases(600), default=cases(600))
    arguments = parser.parse_args()
    path, looks = arguments.video, cases(longlook.Video(arguments.video).duration)
    ours(path, looks["zoom-8fps"], "fast")  # loads the modules
    print(f"Seconds on {CORES} cores, median of {arguments.runs}. Gains are over the faster of the two.\n")
    print("| Look | Frames | OpenCV | decord | fast | Gain | exact | Gain |\n|---" + "|--:" * 7 + "|")
    for name in arguments.only:
        case, ways = looks[name], [(theirs, by_opencv), (theirs, by_decord), (ours, "fast"), (ours, "exact")]
        runs = [[timed(path, case, way) for timed, way in ways] for _ in range(arguments.runs)]
        *peers, fast, exact = map(statistics.median, zip(*runs, strict=True))
        cells = [f"{seconds:.2f}" for seconds in peers]
        cells += [f"{seconds:.2f} | {min(peers) / seconds:.1f}x" for seconds in (fast, exact)]
        print(f"| {name} | {sum(map(len, case.groups))} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

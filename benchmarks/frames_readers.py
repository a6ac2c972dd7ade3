"""One timing of one reader, in a process of its own: from opening the file to resized RGB pictures.

Reads a job as JSON from standard input, and prints the seconds and the peak memory as JSON.
"""

import importlib
import json
import os
import re
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from time import perf_counter

WIDTH, HEIGHT = 320, 180
CORES = len(os.sched_getaffinity(0))


def longlook_exact(path, times, threads):
    from longlook.video import Video

    return Video(path).frames_at(times, WIDTH)


def longlook_sample(path, looks, threads):
    from longlook.video import Video

    video = Video(path)
    return [frame for look in looks for frame in video.sample(*look, size=WIDTH)]


def longlook_exact_looks(path, looks, threads):
    from longlook.video import Video

    video = Video(path)
    return [frame for look in looks for frame in video.frames_at(midpoints(*look), WIDTH)]


def torchcodec(path, times, threads):
    """Resizing afterwards beats the decoder's own `Resize`."""
    from torch.nn.functional import interpolate
    from torchcodec.decoders import VideoDecoder

    decoder = VideoDecoder(path, seek_mode="approximate", num_ffmpeg_threads=threads)
    return list(interpolate(decoder.get_frames_played_at(times).data, (HEIGHT, WIDTH), mode="bilinear"))


def decord(path, times, threads):
    from decord import VideoReader

    reader = VideoReader(path, width=WIDTH, height=HEIGHT, num_threads=threads)
    return list(reader.get_batch([int(time * reader.get_avg_fps() + 1e-3) for time in times]).asnumpy())


def opencv(path, times, threads, read_on_seconds=3):
    """Reads on to a frame that is close ahead, which beats seeking to it."""
    import cv2

    capture = cv2.VideoCapture(path, cv2.CAP_FFMPEG, [cv2.CAP_PROP_N_THREADS, threads])
    fps, position, pictures = capture.get(cv2.CAP_PROP_FPS), 0, []
    for number in (int(time * fps + 1e-3) for time in times):
        if 0 <= number - position < read_on_seconds * fps:
            for _ in range(number - position):
                capture.grab()
        else:
            capture.set(cv2.CAP_PROP_POS_FRAMES, number)
        position = number + 1
        pictures.append(cv2.cvtColor(cv2.resize(capture.read()[1], (WIDTH, HEIGHT)), cv2.COLOR_BGR2RGB))
    return pictures


def opencv_seeking(path, looks, threads):
    return opencv(path, [time for look in looks for time in midpoints(*look)], threads, read_on_seconds=0)


def midpoints(count, start, end):
    return [start + (end - start) * (cell + 0.5) / count for cell in range(count)]


def split_over_cores(read, path, times):
    shares = [times[len(times) * core // CORES : len(times) * (core + 1) // CORES] for core in range(CORES)]
    with ThreadPoolExecutor(CORES) as pool:
        return [picture for part in pool.map(lambda share: read(path, share, 1), shares) for picture in part]


def measure(reader, path, wanted, split, limit):
    modules = {"longlook": "longlook.video", "opencv": "cv2"}
    library = reader.partition("_")[0]
    importlib.import_module(modules.get(library, library))
    read = globals()[reader]
    signal.setitimer(signal.ITIMER_REAL, limit)  # ends this process
    start = perf_counter()
    pictures = split_over_cores(read, path, wanted) if split else read(path, wanted, CORES)
    seconds = perf_counter() - start
    signal.setitimer(signal.ITIMER_REAL, 0)
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    times = [frame.time for frame in pictures] if library == "longlook" else []
    return {"seconds": seconds, "megabytes": peak * 1024 / 1e6, "times": times}


if __name__ == "__main__":
    print(json.dumps(measure(**json.load(sys.stdin))), flush=True)
    os._exit(0)  # some of the libraries crash or hang while shutting down

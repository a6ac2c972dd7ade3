"""Make a talk with slides and speech whose answers are known, and measure how well they are found.

    python benchmarks/slides.py make FOLDER [--length 1h] [--seed N] [--height 720]
    python benchmarks/slides.py measure FOLDER [--script]

`make` needs espeak-ng and ffmpeg. It writes talk.mp4, questions.jsonl and queries.jsonl for `longlook eval`,
and script.json with what is said. Each fact is said once, and each code is shown once in small print.
The seed decides which facts and codes there are, their values and places, and all that lies between them.
`measure` searches speech and screen text for each query. With `--script`, the script is the transcript.
"""

import argparse
import asyncio
import io
import json
import math
import random
import re
import subprocess
import tempfile
import time
import tomllib
import wave
from bisect import bisect
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from longlook import Video
from longlook.drawing import write_video
from longlook.index.screen import ScreenText
from longlook.index.speech import Speech
from longlook.index.subtitles import Cue
from longlook.index.words import search_words
from longlook.times import format_time, parse_time

WORDING = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
PLANTED = 24  # facts, and as many codes
SECONDS_FOR_EACH = 25  # a shorter talk has fewer
RATE = 22050  # espeak-ng's
TOLERANCE = 5
THEMES = [
    ("#ffffff", "#1b1b1b", "#707070"),
    ("#14213d", "#f2f2f2", "#a9b1c4"),
    ("#f6f1e7", "#33291c", "#7d705c"),
]


@dataclass
class Needle:
    category: str
    question: str
    answer: str
    span: tuple[float, float]


@dataclass(frozen=True)
class Slide:
    start: float
    end: float
    title: str
    bullets: tuple[tuple[float, str], ...]
    """Each with the time at which it appears."""
    small_print: str
    small_at: tuple[float, float]
    theme: tuple[str, str, str]


def fill(template: str, rng: random.Random) -> str:
    return re.sub(r"{(\w+)}", lambda slot: rng.choice(WORDING["slots"][slot[1]]), template)


def speak(text: str) -> bytes:
    sound = subprocess.run(
        ["espeak-ng", "-v", "en-us", "-s", "150", "--stdout", text], capture_output=True, check=True
    )
    with wave.open(io.BytesIO(sound.stdout)) as file:
        return file.readframes(file.getnframes())


def record(path: Path, length: float, count: int, rng: random.Random) -> tuple[list[Cue], list[Needle]]:
    facts = rng.sample(WORDING["facts"], count)
    due = [(number + rng.uniform(0.1, 0.7)) * length / count for number in range(count)]
    script, needles = [], []
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        while (now := file.tell() / RATE) < length - 12:
            fact = facts[len(needles)] if len(needles) < count and now >= due[len(needles)] else None
            value = rng.choice(WORDING["slots"][fact["value"]]) if fact else ""
            text = fact["said"].format(value) if fact else fill(rng.choice(WORDING["filler"]), rng)
            file.writeframes(speak(text))
            script.append(Cue(round(now, 2), round(file.tell() / RATE, 2), text[0].upper() + text[1:]))
            if fact:
                needles.append(
                    Needle("speech", rng.choice(fact["asked"]), value, (script[-1].start, script[-1].end))
                )
            pause = rng.uniform(3, 8) if rng.random() < 0.12 else rng.uniform(0.3, 1.2)
            file.writeframes(bytes(2 * round(pause * RATE)))
        file.writeframes(bytes(2 * max(0, round(length * RATE) - file.tell())))
    return script, needles


def design(length: float, count: int, rng: random.Random) -> tuple[list[Slide], list[Needle]]:
    cuts, mean = [0], min(40, length / (count + 3) / 1.5)
    while cuts[-1] < length:
        cuts.append(min(length, cuts[-1] + round(mean * rng.uniform(0.4, 1.5))))
    codes = dict(
        zip(rng.sample(range(len(cuts) - 2), count), rng.sample(WORDING["codes"], count), strict=True)
    )
    slides, needles, theme = [], [], rng.choice(THEMES)
    for number, (start, end) in enumerate(pairwise(cuts)):
        small_print = fill(rng.choice(WORDING["footnotes"]), rng)
        if code := codes.get(number):
            value = f"{''.join(rng.sample('ABCDEFGHJKLMNPRSTUVWXYZ', 2))}-{rng.randrange(1000, 10000)}"
            small_print = code["shown"].format(value)
            needles.append(Needle("screen", rng.choice(code["asked"]), value, (start, end)))
        lines = [fill(template, rng) for template in rng.sample(WORDING["bullets"], rng.randint(2, 5))]
        step = (end - start) // len(lines) if rng.random() < 0.4 else 0  # some slides build up line by line
        bullets = tuple(
            (start + step * place, line[0].upper() + line[1:]) for place, line in enumerate(lines)
        )
        title, small_at = (
            fill(rng.choice(WORDING["titles"]), rng),
            (rng.uniform(0.06, 0.5), rng.uniform(0.8, 0.95)),
        )
        theme = rng.choice(THEMES) if rng.random() < 0.15 else theme
        slides.append(Slide(start, end, title, bullets, small_print, small_at, theme))
    return slides, needles


def painter(slides: list[Slide], height: int):
    width, starts = height * 16 // 9, [slide.start for slide in slides]
    title, body, small = (ImageFont.load_default(round(height * share)) for share in (0.065, 0.038, 0.0165))

    @lru_cache(1)
    def page(number: int, bullets: int) -> Image.Image:
        slide = slides[number]
        paper, ink, faint = slide.theme
        image = Image.new("RGB", (width, height), paper)
        canvas = ImageDraw.Draw(image)
        canvas.text((0.06 * width, 0.08 * height), slide.title, ink, title)
        canvas.line((0.06 * width, 0.19 * height, 0.94 * width, 0.19 * height), faint, 2)
        for place, (_, line) in enumerate(slide.bullets[:bullets]):
            top = (0.27 + 0.095 * place) * height
            canvas.circle((0.07 * width, top + 0.024 * height), 0.006 * height, faint)
            canvas.text((0.09 * width, top), line, ink, body)
        canvas.text((slide.small_at[0] * width, slide.small_at[1] * height), slide.small_print, faint, small)
        return image

    def draw(time: float) -> Image.Image:
        number = bisect(starts, time) - 1
        image = page(number, sum(at <= time for at, _ in slides[number].bullets)).copy()
        canvas = ImageDraw.Draw(image)
        canvas.rectangle((0.82 * width, 0.76 * height, width, height), "#55606b")  # the speaker, who sways
        x = (0.91 + 0.02 * math.sin(time * 1.3)) * width
        canvas.circle((x, 1.03 * height), 0.11 * height, "#27405e")
        canvas.circle((x, 0.86 * height), 0.055 * height, "#d9a884")
        canvas.text(
            (0.92 * width, 0.02 * height), format_time(32400 + time, 0), slides[number].theme[2], small
        )
        return image

    return draw


def make(folder: Path, length: float, seed: int, height: int) -> None:
    rng, count = random.Random(seed), min(PLANTED, int(length // SECONDS_FOR_EACH))
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        sound, picture = Path(temporary, "sound.wav"), Path(temporary, "picture.mp4")
        script, facts = record(sound, length, count, rng)
        slides, codes = design(length, count, rng)
        write_video(picture, painter(slides, height), length)
        inputs = [
            "-i",
            picture,
            "-i",
            sound,
            "-c:v",
            "copy",
            "-c:a",
            "aac",
            "-aac_coder",
            "fast",
            "-b:a",
            "48k",
        ]
        subprocess.run(["ffmpeg", "-v", "error", "-y", *inputs, folder / "talk.mp4"], check=True)
    questions = [
        {"id": str(n), "video": "talk.mp4", **asdict(needle)} for n, needle in enumerate(facts + codes)
    ]
    queries = [
        {key: row[key] for key in ("id", "video", "category", "span")} | {"query": row["question"]}
        for row in questions
    ]
    for name, rows in (("questions", questions), ("queries", queries)):
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    (folder / "script.json").write_text(json.dumps([asdict(cue) for cue in script], indent=0))


async def measure(folder: Path, from_script: bool) -> None:
    video, cues = Video(folder / "talk.mp4"), {}
    if from_script:
        cues["speech"] = [Cue(**cue) for cue in json.loads((folder / "script.json").read_text())]
    for name, source in {"screen": ScreenText, "speech": Speech}.items():
        if name not in cues:
            began, index = time.process_time(), source(video)
            await index.build()
            cues[name] = index.cues()
            print(f"{name}: {len(cues[name])} cues in {time.process_time() - began:.0f} s of CPU")
    results: dict[str, list[tuple[bool, ...]]] = {}
    for row in map(json.loads, (folder / "questions.jsonl").read_text().splitlines()):
        (best,) = await search_words(row["question"], cues, 1)
        found = abs(best.start - row["span"][0]) <= TOLERANCE
        quoted = re.sub(r"\W", "", row["answer"].lower()) in re.sub(r"\W", "", best.quote.lower())
        results.setdefault(row["category"], []).append((found, found and quoted, found and not best.weak))
        if not found or best.weak:
            print(f"{'weak' if found else 'missed'}: {row['question']} {row['span']} -> {best}")
    for category, rows in results.items():
        found, quoted, firm = map(sum, zip(*rows, strict=True))
        print(f"{category}: {found} of {len(rows)} within {TOLERANCE} s, {quoted} quoted, {firm} not weak")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("job", choices=["make", "measure"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--length", type=parse_time, default="1h")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--height", type=int, choices=[720, 1080], default=720)
    parser.add_argument("--script", action="store_true")
    options = parser.parse_args()
    if options.job == "make":
        make(options.folder, options.length, options.seed, options.height)
    else:
        asyncio.run(measure(options.folder, options.script))

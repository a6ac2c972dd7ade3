"""How exactly a thing's coming or going is timed in a long recording from a still camera.

    python benchmarks/camera.py make FOLDER [--hours 10] [--files 10] [--seed 0]
    python benchmarks/camera.py measure FOLDER
    python benchmarks/camera.py sweep [--hours 10] [--seed 0] [--count 20]

The recording is a drawn shop front with a burned-in clock, noise, drifting light, a creeping shadow, a
swaying bush and passers-by, some of whom stop in front of a thing. Each thing fills about 1% of the picture.
A parcel vanishes, one thing arrives, one arrives and leaves, and one stays. `make` writes FOLDER/recording
and a questions.jsonl for `longlook eval`. `sweep` tries many seeds with no model, and draws only the frames
that are asked for, through JPEG in place of H.264.

With `--footage FILE`, the things are pasted into a loop of that real clip from a still camera instead, behind
whoever passes. OpenCV's sample vtest.avi is such a clip.
"""

import argparse
import asyncio
import bisect
import io
import json
import math
import random
import time
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from longlook.drawing import write_video
from longlook.index.watch import find_change, lasting_changes, narrow, narrow_change
from longlook.index.watch.masks import overlap, padded
from longlook.times import format_time
from longlook.video import Frame, Video
from longlook.video.cells import split

SIZE = WIDTH, HEIGHT = 480, 270
FPS = 2
SIDE = 40  # of the square that a thing is drawn in, and fills about four fifths of
DAY = 36_000  # seconds in which the shadow crosses the picture
PACE = 50  # pixels a second
NEVER_THERE = ("bicycle", "dog", "umbrella", "car")


def parcel(canvas):
    canvas.polygon([(0, 40), (30, 10), (159, 10), (130, 40)], "#d2a262", "#6b4a1f")
    canvas.polygon([(130, 40), (159, 10), (159, 125), (130, 155)], "#96682c", "#6b4a1f")
    canvas.rectangle((0, 40, 130, 155), "#b9853f", "#6b4a1f")
    canvas.line([(65, 90), (65, 40), (95, 10)], "#e8d9b0", 18)
    canvas.rectangle((12, 110, 55, 142), "white")


def suitcase(canvas):
    canvas.rounded_rectangle((52, 0, 108, 50), 12, None, "black", 10)
    canvas.rounded_rectangle((0, 28, 159, 159), 18, "#a32430", "black", 3)
    for x in (35, 124):
        canvas.line((x, 30, x, 157), "#40171a", 12)


def barrel(canvas):
    canvas.rounded_rectangle((14, 10, 146, 159), 20, "#2456a8", "black", 2)
    canvas.ellipse((14, 0, 146, 36), "#5c86cc", "black", 2)
    for y in (50, 100):
        canvas.arc((14, y, 146, y + 30), 0, 180, "#122c58", 7)


def football(canvas):
    canvas.circle((80, 80), 79, "#f2f2f2", "black", 3)
    canvas.regular_polygon((80, 80, 27), 5, fill="black")
    for turn in range(5):
        x, y = (80 + 63 * f(math.tau * turn / 5 - math.pi / 2) for f in (math.cos, math.sin))
        canvas.line((80, 80, x, y), "black", 3)
        canvas.regular_polygon((x, y, 18), 5, 36 - 72 * turn, "black")


@dataclass(frozen=True)
class Thing:
    name: str
    sprite: Image.Image
    x: int
    y: int
    arrives: float
    leaves: float

    @property
    def rect(self):
        return self.x, self.y, self.x + SIDE, self.y + SIDE


@dataclass(frozen=True)
class Walker:
    """Crosses the picture, and stands at `x` from `stops` for `seconds`."""

    stops: float
    seconds: float
    x: float
    feet: float
    heading: int
    coat: tuple[int, int, int]

    def draw(self, canvas, now):
        walked = min(0, now - self.stops) + max(0, now - self.stops - self.seconds)
        x, y = self.x + self.heading * PACE * walked + 2 * math.sin(2 * now), self.feet
        stride = 12 * math.sin(5 * walked)
        for side in (-1, 1):
            canvas.line((x + 11 * side, y - 30, x + (11 + stride) * side, y), "#23252e", 14)
        canvas.rounded_rectangle((x - 27, y - 105, x + 27, y - 18), 12, self.coat)
        canvas.circle((x, y - 117), 13, "#c99a78")


class Recording:
    """A function of time, `draw`, with four things. `cover` gives the mask of whoever is passing."""

    def __init__(self, seconds, size):
        self.seconds, self.size, self.things = seconds, size, []

    def box(self, thing):
        return tuple(edge / length for edge, length in zip(thing.rect, self.size * 2, strict=True))

    def events(self):
        for thing in self.things:
            for kind, when in (("appeared", thing.arrives), ("vanished", thing.leaves)):
                if 0 < when < self.seconds:
                    yield thing.name, kind, when, thing

    def plain_view(self, thing, when):
        """The last frame before a time, and the first from it on, that show half a thing's place or more."""

        def is_hidden(number):
            return np.asarray(self.cover(number / FPS).crop(thing.rect)).mean() > 127

        first = math.ceil(when * FPS)
        last = first - 1
        while is_hidden(last):
            last -= 1
        while is_hidden(first):
            first += 1
        return last / FPS, first / FPS

    def _moment(self, pick, low, high):
        return round(pick.uniform(low, high) * self.seconds, 2)

    def _cast(self, pick):
        """The shape of each thing, and when it arrives and leaves."""
        visit = self._moment(pick, 0.05, 0.8)
        stays = [
            (0, self._moment(pick, 0.02, 0.98)),
            (self._moment(pick, 0.02, 0.98), self.seconds),
            (visit, visit + self.seconds / 10),
            (0, self.seconds),
        ]
        return zip([parcel, *pick.sample([suitcase, barrel, football], 3)], stays, strict=True)


class Looped(Recording):
    """The things lie where people walk in a real clip, and take on its noise."""

    def __init__(self, path, seed, seconds):
        self._frames, self._ground, trodden = _footage(path)
        super().__init__(seconds, self._frames[0].size)
        pick = random.Random(seed)
        for shape, stay in self._cast(pick):
            free = [
                (x, y)
                for x, y in trodden
                if all(math.dist((x, y), t.rect[:2]) > 3 * SIDE for t in self.things)
            ]
            self.things.append(Thing(shape.__name__, _sprite(shape), *pick.choice(free), *stay))

    def cover(self, now):
        return _passing(self._frame(now), self._ground)

    def draw(self, now):
        image = self._frame(now).copy()
        for thing in self.things:
            if thing.arrives <= now < thing.leaves:
                seen, ground = image.crop(thing.rect), self._ground.crop(thing.rect)
                noise = ImageChops.subtract(seen, ground, offset=128)
                noisy = ImageChops.add(thing.sprite.convert("RGB"), noise, offset=-128)
                image.paste(
                    noisy,
                    thing.rect,
                    ImageChops.subtract(thing.sprite.getchannel("A"), _passing(seen, ground)),
                )
        return image

    def _frame(self, now):
        return self._frames[round(now * FPS) % len(self._frames)]


@lru_cache(1)
def _footage(path):
    """A clip's frames, its empty scene, and the corners of places that someone crosses."""
    with Video(path) as video:
        frames = [frame.image for frame in video.frames_at(np.arange(0, video.duration, 1 / FPS))]
    ground = Image.fromarray(np.median(frames[:: len(frames) // 20], axis=0).astype(np.uint8))
    ys, xs = np.any([_passing(frame, ground) for frame in frames[::4]], axis=0)[:-SIDE:8, :-SIDE:8].nonzero()
    return frames, ground, list(zip((8 * xs).tolist(), (8 * ys).tolist(), strict=True))


def _passing(image, ground):
    return ImageChops.difference(image, ground).convert("L").point(lambda level: 255 * (level > 30))


class Camera(Recording):
    """The drawn shop front."""

    def __init__(self, seed, seconds):
        super().__init__(seconds, SIZE)
        self._random = random.Random(seed)
        pick, noise = self._random, np.random.default_rng(seed)
        self._scene = self._shop_front(noise)
        self._grain = [
            Image.fromarray(noise.normal(16, 3, (HEIGHT, WIDTH)).clip(0, 32).astype(np.uint8)).convert("RGB")
            for _ in range(13)
        ]
        self._opens = datetime(2026, 3, 9) + timedelta(seconds=pick.randrange(86400))
        self._phase, self._font = pick.uniform(0, math.tau), ImageFont.load_default(15)
        self.things = [
            Thing(shape.__name__, _sprite(shape), x + pick.randrange(30), pick.randrange(150, 205), *stay)
            for (shape, stay), x in zip(self._cast(pick), pick.sample([20, 130, 240, 350], 4), strict=True)
        ]
        walkers = [
            self._walker(self._moment(pick, 0, 1), pick.choice(self.things))
            for _ in range(round(seconds / 90))
        ]
        for _, _, when, thing in self.events():
            if pick.random() < 0.5:  # someone brings or takes it, and hides it meanwhile
                walkers.append(self._walker(when - 1, thing, pick.uniform(2, 6)))
        self._walkers = sorted(walkers, key=lambda walker: walker.stops)
        self._dawn = pick.uniform(0, max(0, 1 - seconds / DAY))
        self._lit, self._clock = lru_cache(1)(self._light), lru_cache(1)(self._print_clock)

    def cover(self, now):
        layer = Image.new("RGBA", SIZE)
        for walker in self._near(now):
            walker.draw(ImageDraw.Draw(layer), now)
        return layer.getchannel("A")

    def draw(self, now):
        present = tuple(thing.arrives <= now < thing.leaves for thing in self.things)
        image = self._lit(now // 10 * 10, present).copy()
        canvas, sway = ImageDraw.Draw(image), random.Random(now)
        for leaf in range(12):
            canvas.circle(
                (440 + leaf % 4 * 11 + sway.uniform(-5, 5), 95 + leaf // 4 * 14), 8, (30, 70 + 5 * leaf, 30)
            )
        for walker in self._near(now):
            walker.draw(canvas, now)
        image = ImageChops.add(image, sway.choice(self._grain), offset=-16)
        image.paste(self._clock(int(now)), (6, 5))
        return image

    def _print_clock(self, second):
        strip = Image.new("RGB", (150, 20))
        ImageDraw.Draw(strip).text((3, 1), str(self._opens + timedelta(seconds=second)), "white", self._font)
        return strip

    def _near(self, now):
        first, last = (bisect.bisect(self._walkers, now + s, key=lambda w: w.stops) for s in (-30, 11))
        return self._walkers[first:last]

    def _walker(self, stops, thing, seconds=None):
        pick = self._random
        seconds = seconds or pick.choice([0, 0, pick.uniform(1, 15)])
        coat = tuple(pick.randrange(20, 200) for _ in range(3))
        return Walker(stops, seconds, thing.x + SIDE / 2, thing.y + SIDE + 20, pick.choice([-1, 1]), coat)

    def _shop_front(self, noise):
        pick = self._random
        scene = Image.new("RGB", SIZE, tuple(pick.randrange(130, 200) for _ in range(3)))
        canvas, grey = ImageDraw.Draw(scene), pick.randrange(100, 170)
        canvas.rectangle(
            (0, 145, WIDTH, HEIGHT), (grey + pick.randrange(20), grey, grey - pick.randrange(20))
        )
        for x in range(-200, WIDTH + 200, 60):
            canvas.line((x, 145, 1.6 * x - 144, HEIGHT), (grey - 25,) * 3)
        canvas.rectangle((200, 35, 260, 145), "#3d4f3f", "white", 3)
        for left in (50, 300):
            canvas.rectangle((left, 45, left + 100, 110), "#6f8fa3", "white", 3)
        return Image.fromarray((scene + noise.normal(0, 5, (HEIGHT, WIDTH, 1))).clip(0, 255).astype(np.uint8))

    def _light(self, now, present):
        scene, day = self._scene.copy(), (now / DAY + self._dawn) % 1
        for thing, is_there in zip(self.things, present, strict=True):
            if is_there:
                scene.paste(thing.sprite, (thing.x, thing.y), thing.sprite)
        shade, edge = Image.new("L", SIZE, 255), WIDTH * (1.3 * day - 0.2)
        ImageDraw.Draw(shade).polygon(
            [(edge, 120), (edge + 90, 120), (edge + 40, HEIGHT), (edge - 70, HEIGHT)], 160
        )
        scene = ImageChops.multiply(scene, shade.filter(ImageFilter.BoxBlur(2)).convert("RGB"))
        level = 0.8 + 0.3 * math.sin(5 * day + self._phase) + 0.06 * math.sin(now / 110)
        warmth = 0.1 * math.cos(4 * day + self._phase)
        gains = [level * (1 + warmth), level, level * (1 - warmth)]
        return scene.point([min(255, round(value * gain)) for gain in gains for value in range(256)])


class Unencoded:
    """Stands in for a `Video` of a camera."""

    def __init__(self, camera):
        self.duration, self._camera = camera.seconds, camera

    def frame_at(self, when, size=None):
        when, file = min(int(when * FPS) / FPS, self.duration - 1 / FPS), io.BytesIO()
        self._camera.draw(when).save(file, "JPEG", quality=60)
        image = Image.open(file).convert("RGB")
        image.thumbnail((size or max(image.size),) * 2)
        return Frame(when, image, Path(), when)

    def frames_at(self, times, size=None):
        return [self.frame_at(when, size) for when in times]

    def sample(self, count, start, end, size=None):
        times = (round(cell.middle * FPS) / FPS for cell in split(start, end, count))
        return self.frames_at(dict.fromkeys(times), size)


def _sprite(shape):
    sprite = Image.new("RGBA", (160, 160))
    shape(ImageDraw.Draw(sprite))
    return sprite.resize((SIDE, SIDE), Image.Resampling.LANCZOS)


def question(name, kind):
    return f"When did the {name} {'appear' if kind == 'appeared' else 'disappear'}?"


def questions(camera):
    for name, kind, when, thing in camera.events():
        last, first = camera.plain_view(thing, when)
        yield {
            "id": f"{name}-{kind}",
            "video": "recording",
            "question": question(name, kind),
            "answer": format_time(first, 0),
            "span": [last, first],
            "category": kind,
            "box": camera.box(thing),
        }


def recording(args, seed):
    seconds = round(args.hours * 3600)
    return Looped(args.footage, seed, seconds) if args.footage else Camera(seed, seconds)


def make(args):
    camera = recording(args, args.seed)
    (args.folder / "recording").mkdir(parents=True, exist_ok=True)
    length = camera.seconds / args.files
    for number in range(args.files):
        path = args.folder / "recording" / f"camera-{number + 1}.mp4"
        write_video(path, lambda now, start=number * length: camera.draw(start + now), length, FPS)
    (args.folder / "camera.json").write_text(json.dumps({"seed": args.seed, "stays": camera.things[-1].name}))
    (args.folder / "questions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in questions(camera)))


def error(transition, row):
    """Seconds by which the worse of the two frames is off."""
    if transition is None:
        return math.inf
    return max(
        abs(frame.position - true)
        for frame, true in zip((transition.last, transition.first), row["span"], strict=True)
    )


def is_about(change, row):
    last, first = row["span"]
    is_then = change.before[1] <= last + 1 and first - 1 <= change.after[0]
    return is_then and overlap(change.box, row["box"]) > 0.5


def with_loose_box(row, rows, video):
    """`narrow`, with four times the thing's area, over the widest stretch in which it changes only once."""
    others = [other["span"][0] for other in rows if other["box"] == row["box"] and other is not row]
    start = max([0, *(other + 60 for other in others if other < row["span"][0])])
    end = min([video.duration, *(other - 60 for other in others if other > row["span"][0])])
    return narrow(video, padded(row["box"], 0.5), start, end)


def asked(words, video):
    found = asyncio.run(find_change(video, (0, video.duration), words))
    return found[0].transition if found else None


def measure(args):
    rows = [json.loads(line) for line in (args.folder / "questions.jsonl").read_text().splitlines()]

    def cold(work):
        started = time.process_time()
        with Video(args.folder / "recording") as video:
            return work(video), f"{time.process_time() - started:.1f} s of CPU"

    changes, took = cold(lambda video: lasting_changes(video, (0, video.duration)))
    true = [change for change in changes if any(is_about(change, row) for row in rows)]
    print(f"lasting_changes: {len(true)} of {len(rows)}, and {len(changes) - len(true)} others, in {took}")
    for row in rows:
        ways = {"narrow": partial(with_loose_box, row, rows), "find_change": partial(asked, row["question"])}
        for name, way in ways.items():
            found, took = cold(way)
            print(f"{row['id']}: {name} is off by {error(found, row):.1f} s, in {took}")
    camera = json.loads((args.folder / "camera.json").read_text())
    for name in (camera["stays"], *NEVER_THERE):
        found, _ = cold(partial(asked, question(name, "vanished")))
        print(f"{name}, which never vanishes: {'wrongly found' if found else 'not found'}")


def sweep(args):
    listed, loose, others, still = [], [], 0, 0
    for seed in range(args.seed, args.seed + args.count):
        camera = recording(args, seed)
        video, rows = Unencoded(camera), list(questions(camera))
        changes = lasting_changes(video, (0, video.duration))
        others += sum(not any(is_about(change, row) for row in rows) for change in changes)
        for row in rows:
            change = next((change for change in changes if is_about(change, row)), None)
            listed.append(error(change and narrow_change(video, change), row))
        loose.append(error(with_loose_box(rows[0], rows, video), rows[0]))
        still += narrow(video, padded(camera.box(camera.things[-1]), 0.5), 0, video.duration) is None
    for name, errors in (("lasting_changes, narrowed", listed), ("narrow on the parcel", loose)):
        misses = sorted(off for off in errors if off > 1)
        print(f"{name}: {len(errors) - len(misses)} of {len(errors)} within 1 s, the rest off by {misses}")
    print(f"{others} other changes listed. narrow on the thing that stays: None in {still} of {args.count}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=["make", "measure", "sweep"])
    parser.add_argument("folder", type=Path, nargs="?", default=Path("camera"))
    parser.add_argument("--hours", type=float, default=10)
    parser.add_argument("--files", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--footage", type=Path)
    args = parser.parse_args()
    {"make": make, "measure": measure, "sweep": sweep}[args.step](args)

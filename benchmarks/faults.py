"""Ask through loopback servers that fail at random, and count how the runs end.

    python -m benchmarks.faults                # 200 runs, with 20% of calls failing
    python -m benchmarks.faults --rate 0.6

Runs take turns among the wire formats. Half are multiple choice, and half are open questions.
"""

import argparse
import asyncio
import logging
import os
import tempfile
from collections import Counter
from pathlib import Path

import longlook
from longlook.errors import LonglookError
from tests.models.hosted.server import MODELS, Server
from tests.models.hosted.support import COLOURS, spot_colour, write_video

OPTIONS = COLOURS[:4]
AT_ONCE = 8


async def trial(videos: dict[str, Path], seed: int, rate: float, faults: Counter) -> str:
    colour = OPTIONS[seed // 2 % len(OPTIONS)]
    with Server(spot_colour, fault_rate=rate, seed=seed) as server:
        try:
            answer = await longlook.ask_async(
                videos[colour],
                "Which colour interrupts the grey?",
                OPTIONS if seed % 2 else None,
                "uniform:frames=8",
                MODELS[seed % len(MODELS)],
                base_url=server.url,
            )
        except LonglookError as error:
            return kept(type(error).__name__, Path(error.__notes__[0].removeprefix("The trace is in ")))
        finally:
            faults += server.injected
    if answer.status != "answered":
        return kept(answer.status, answer.folder)
    return "right" if answer.text == colour and 30 <= answer.evidence[0].time < 45 else "WRONG"


def kept(ending: str, folder: Path) -> str:
    return f"{ending}, trace {'kept' if (folder / 'trace.jsonl').exists() else 'LOST'}"


async def measure(folder: Path, runs: int, rate: float) -> tuple[Counter, Counter]:
    """How the runs ended, and which faults they met."""
    videos = {colour: write_video(folder / f"{colour}.mp4", colour) for colour in OPTIONS}
    faults, slots = Counter(), asyncio.Semaphore(AT_ONCE)

    async def one(seed: int) -> str:
        async with slots:
            return await trial(videos, seed, rate, faults)

    return Counter(await asyncio.gather(*map(one, range(runs)))), faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--rate", type=float, default=0.2)
    arguments = parser.parse_args()
    logging.getLogger("longlook").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LONGLOOK_HOME": folder, "LONGLOOK_TIMEOUT_SECONDS": "3"}
        endings, faults = asyncio.run(measure(Path(folder), arguments.runs, arguments.rate))
    calls = faults.total()
    del faults[None]
    print(
        f"{faults.total()} of {calls} calls failed:",
        ", ".join(f"{n} {name}" for name, n in faults.most_common()),
    )
    for ending, count in endings.most_common():
        print(f"{count:5} {ending}")


if __name__ == "__main__":
    main()

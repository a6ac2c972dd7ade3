"""Ask through loopback servers that fail at random, and count how the runs end.

    python -m benchmarks.faults                # 200 runs of each strategy, with 20% of calls failing
    python -m benchmarks.faults --rate 0.6 --strategy atlas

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
from tests.dependable.contestants import CONTESTANTS, QUESTION, SHOWN, square_video
from tests.fakes import COLOURS
from tests.models.hosted.server import MODELS, Server

OPTIONS = list(COLOURS)
AT_ONCE = 8


async def trial(strategy: str, videos: dict[str, Path], seed: int, rate: float, faults: Counter) -> str:
    contestant, colour = CONTESTANTS[strategy], OPTIONS[seed // 2 % len(OPTIONS)]
    with Server(contestant.answer, fault_rate=rate, seed=seed) as server:
        try:
            answer = await longlook.ask_async(
                videos[colour],
                QUESTION,
                OPTIONS if seed % 2 else None,
                contestant.strategy,
                MODELS[seed % len(MODELS)],
                base_url=server.url,
            )
        except LonglookError as error:
            ending = f"{type(error).__name__} (seed {seed}: {error})"
            return kept(ending, Path(error.__notes__[0].removeprefix("The trace is in ")))
        finally:
            faults += server.injected
    if answer.status == "invalid_reply":
        return kept(answer.status, answer.folder)
    cited = any(SHOWN[0] <= item.time < SHOWN[1] for item in answer.evidence)
    return "right" if answer.text == colour and cited else f"WRONG ({answer.status}, seed {seed})"


def kept(ending: str, folder: Path) -> str:
    return f"{ending}, trace {'kept' if (folder / 'trace.jsonl').exists() else 'LOST'}"


async def measure(folder: Path, runs: int, rate: float, strategy: str = "uniform") -> tuple[Counter, Counter]:
    """How the runs ended, and which faults they met."""
    videos = {colour: square_video(folder, colour) for colour in OPTIONS}
    faults, slots = Counter(), asyncio.Semaphore(AT_ONCE)

    async def one(seed: int) -> str:
        async with slots:
            return await trial(strategy, videos, seed, rate, faults)

    return Counter(await asyncio.gather(*map(one, range(runs)))), faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--rate", type=float, default=0.2)
    parser.add_argument("--strategy", action="append", choices=CONTESTANTS)
    arguments = parser.parse_args()
    logging.getLogger("longlook").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LONGLOOK_HOME": folder, "LONGLOOK_TIMEOUT_SECONDS": "3"}
        for strategy in arguments.strategy or CONTESTANTS:
            endings, faults = asyncio.run(measure(Path(folder), arguments.runs, arguments.rate, strategy))
            calls = faults.total()
            del faults[None]
            listed = ", ".join(f"{count} {name}" for name, count in faults.most_common())
            print(f"{strategy}: {faults.total()} of {calls} calls failed: {listed}")
            for ending, count in endings.most_common():
                print(f"{count:5} {ending}", flush=True)


if __name__ == "__main__":
    main()

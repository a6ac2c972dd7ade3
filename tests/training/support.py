"""A recipe that takes seconds, and turns to play."""

import asyncio

from longlook.models import Message
from longlook.training.questions import begin
from longlook.training.recipe import load_recipe
from longlook.training.reward import score
from tests.strategies.zoomer.players import zoom

QUICK = [
    "lamps.train=24",
    "lamps.test=3",
    "reflect.limit=12",
    "sft.batch=4",
    "sft.device_batch=4",
    "sft.max_steps=60",
    "grpo.batch=8",
    "grpo.device_batch=4",
    "grpo.num_generations=4",
    "grpo.updates=2",
    "grpo.resamples=2",
    "grpo.max_steps=4",
    "grpo.warmup_steps=0",
]


def quick(*changes):
    return load_recipe("cpu", [*QUICK, *changes])


def answer(text):
    return f"<think>Seen.</think><answer>{text}</answer>"


def hit(item):
    start = item.spans[0][0] // 2 * 2
    return zoom(start, start + 2, 2.5)


def miss(item):
    start = (item.spans[0][0] // 2 * 2 + 4) % 14
    return zoom(start, start + 2, 1.5)


def marked(item, *turns, judge=None):
    episode = begin(item, quick().zoomer)
    for turn in turns:
        episode.step(Message("assistant", [turn]))
    return asyncio.run(score(episode, item, judge))

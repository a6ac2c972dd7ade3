"""One of two processes. The first answers at once, and the second zooms twice. Each saves its weights."""

import os
import sys
from pathlib import Path

import torch
from torch import distributed

from longlook.cli import main
from longlook.training.learning.fitting import Quiet
from longlook.training.learning.grpo import ZoomTrainer
from longlook.training.learning.rollout import Written
from longlook.training.stages import sft
from tests.strategies.zoomer.players import zoom
from tests.training.support import answer, quick

folder, earlier, rank = Path(sys.argv.pop(1)), Path(sys.argv.pop(1)), int(os.environ["RANK"])
write, train, calls = ZoomTrainer._write, Quiet.train, []


def scripted(trainer, rollouts):
    write(trainer, rollouts)
    distributed.barrier()  # as in vLLM and ZeRO-3, which hang unless every process generates as often
    calls.append(len(rollouts))
    texts = [
        zoom(2, 4, 1.5) if len(rollout.episode.turns) < 2 * rank else answer("ABCD"[number % 4])
        for number, rollout in enumerate(rollouts)
    ]
    return [Written([*trainer._tokenizer.encode(text), trainer._template.end]) for text in texts]


def saving(trainer, **options):
    train(trainer, **options)
    torch.save({"weights": trainer.model.state_dict(), "calls": calls}, folder / f"{trainer._name}-{rank}.pt")


ZoomTrainer._write, Quiet.train = scripted, saving
# Meeting in a file opens no port. The usual store would listen on every interface.
distributed.init_process_group("gloo", (folder / "meeting").as_uri(), rank=rank, world_size=2)
sft(
    [earlier / "exemplars"],
    str(earlier / "sft"),
    folder / "tuned",
    quick("sft.max_steps=3", "sft.device_batch=2"),
)
main()

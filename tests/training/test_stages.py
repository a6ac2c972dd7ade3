"""Whole stages, and what they leave behind."""

import csv
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
import torch
from safetensors.torch import load_file
from typer.testing import CliRunner

import longlook
from longlook.cli import app
from longlook.errors import InputError
from longlook.training.pipeline import run_recipe
from longlook.training.stages import grpo, sft
from tests.tiny_models import tiny_qwen
from tests.training.support import QUICK, quick

ALONE = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


def weights(folder):
    return load_file(folder / "model.safetensors")


def moved(before, after):
    before, after = weights(before), weights(after)
    return {name for name in before if not torch.equal(before[name], after[name])}


def curve(folder, name):
    with (folder / "curves.csv").open() as file:
        return [float(row[name]) for row in csv.DictReader(file) if row[name]]


def flags(*changes):
    return ["--recipe", "cpu", *(f"--set={change}" for change in [*QUICK, *changes])]


def grpo_command(trained, out, *changes):
    questions = trained.out / "videos" / "train" / "questions.jsonl"
    return ["train", "grpo", questions, "--model", trained.out / "sft", "--out", out, *flags(*changes)]


def test_every_stage_runs_and_learns_something(trained):
    out = trained.out
    assert curve(out / "sft", "loss")[-1] < curve(out / "student", "loss")[0] / 10
    assert max(curve(out / "grpo", "grad_norm")) > 0.01 and max(curve(out / "grpo", "played/zooms")) > 0
    assert any("vision_model" in name for name in moved(out / "base", out / "sft"))
    assert moved(out / "sft", out / "grpo")
    assert (out / "grpo" / "curves.png").exists()
    assert list(trained.result["accuracy"]["grpo"]) == ["zoomer", "zoomer:zooms=0"]


def test_running_it_again_trains_nothing_and_other_settings_are_refused(trained):
    file = trained.out / "grpo" / "model.safetensors"
    written = file.stat().st_mtime_ns
    assert run_recipe(quick(), trained.out) == trained.result and file.stat().st_mtime_ns == written
    with pytest.raises(InputError, match=r"beta = 0\.001, and now it is 0"):
        grpo(trained.items, str(trained.out / "sft"), trained.out / "grpo", quick("grpo.beta=0"))


def test_ask_plays_by_the_settings_that_the_folder_was_trained_with(trained, tmp_path, caplog):
    item, model = trained.items[0], f"local:{shutil.copytree(trained.out / 'sft', tmp_path / 'moved')}"
    answer = longlook.ask(item.video, item.question, item.options, "zoomer", model)
    assert answer.details["zooms"][0]["frames"] <= 5 and answer.evidence[0].image.size == (32, 32)
    assert "cut down" not in caplog.text
    denied = longlook.ask(item.video, item.question, item.options, "zoomer:zooms=0,glance=5", model)
    assert denied.usage.frames == 5


def test_lora_on_the_papers_architecture_leaves_a_whole_model_with_the_same_eyes(trained, tmp_path):
    base = tiny_qwen(tmp_path / "base", "qwen2_5_vl")
    recipe = quick("sft.lora=2", "sft.train_vision=false", "sft.max_steps=3", "sft.warmup_steps=0")
    tuned = sft([trained.out / "exemplars"], str(base), tmp_path / "sft", recipe)
    assert moved(base, tuned) and all("layers" in n and "visual" not in n for n in moved(base, tuned))
    recipe = quick("grpo.lora=2", "grpo.max_steps=1", "grpo.updates=1", "grpo.resamples=0")
    assert moved(tuned, grpo(trained.items, str(tuned), tmp_path / "grpo", recipe))


def test_the_commands(trained, tmp_path):
    def run(*words):
        result = CliRunner().invoke(app, ["train", *map(str, words)], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    questions, data = trained.out / "videos" / "train" / "questions.jsonl", tmp_path / "data"
    assert json.loads(run("collect", questions, "--out", data, "--limit", 3, "--json", *flags()))["kept"] == 3
    student = ["--student", trained.out / "student", "--exemplars", data, "--limit", 2]
    assert "student played 2 of 2" in run(
        "reflect", questions, *student, "--out", tmp_path / "more", *flags()
    )
    records = run("export", tmp_path / "more", "--out", tmp_path / "factory").strip()
    frozen = flags("sft.max_steps=2", "sft.train_vision=false")
    assert "local:" in run(
        "sft", records, "--model", trained.out / "base", "--out", tmp_path / "sft", *frozen
    )
    changed = moved(trained.out / "base", tmp_path / "sft")
    assert changed and not any("vision" in name or "connector" in name for name in changed)


def test_a_killed_run_resumes_to_the_same_weights(trained, tmp_path, caplog):
    changes, out = ("grpo.max_steps=8", "grpo.save_steps=2", "grpo.save_total_limit=9"), tmp_path / "killed"
    threads = {"OMP_NUM_THREADS": str(torch.get_num_threads())}
    command = [sys.executable, "-m", "longlook", *grpo_command(trained, out, *changes)]
    with subprocess.Popen(command, env=os.environ | threads) as process:
        while process.poll() is None and not (out / "checkpoints" / "checkpoint-4").exists():
            time.sleep(0.002)
        process.kill()
    assert not (out / "config.json").exists()
    (out / "checkpoints" / "checkpoint-6").mkdir(exist_ok=True)  # as a kill while saving leaves it

    for folder in (out, tmp_path / "whole"):
        grpo(trained.items, str(trained.out / "sft"), folder, quick(*changes))
    assert "Going on from" in caplog.text and curve(out, "step") == list(range(1, 9))
    torch.testing.assert_close(weights(out), weights(tmp_path / "whole"))


def test_two_processes_with_episodes_of_different_lengths_end_with_equal_weights(trained, tmp_path):
    loopback = next(name for _, name in socket.if_nameindex() if name.lower().startswith("lo"))
    launch = [sys.executable, "-m", "accelerate.commands.accelerate_cli", "launch", "--cpu"]
    launch += [
        "--num_processes=2",
        "--num_machines=2",
        "--main_process_ip=127.0.0.1",
        "--main_process_port=1",
    ]
    script = [
        "-m",
        "tests.training.one_of_two",
        tmp_path,
        trained.out,
        *grpo_command(trained, tmp_path / "out"),
    ]
    shared = os.environ | ALONE | {"WORLD_SIZE": "2", "LOCAL_RANK": "0", "GLOO_SOCKET_IFNAME": loopback}
    with ExitStack() as stack:
        ranks = []
        for rank in "01":
            command = list(map(str, [*launch, f"--machine_rank={rank}", *script]))
            ranks.append(psutil.Popen(command, env=shared | {"RANK": rank}, cwd=Path(__file__).parents[2]))
            stack.callback(end, ranks[-1])
        assert [process.wait(400) for process in ranks] == [0, 0]

    for stage in ("SFT", "GRPO"):
        first, second = (torch.load(tmp_path / f"{stage}-{rank}.pt") for rank in "01")
        torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    assert first["calls"][:3] == [8, 0, 0] and second["calls"][:3] == [8, 8, 8]
    assert moved(trained.out / "sft", tmp_path / "tuned") and moved(trained.out / "sft", tmp_path / "out")


def end(launcher):
    if launcher.poll() is None:
        for process in [*launcher.children(recursive=True), launcher]:
            process.kill()

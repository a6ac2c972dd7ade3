"""Time transcription beside transformers' Whisper pipeline, and print a Markdown table.

    python benchmarks/speech.py [--sparse MINUTES] [--continuous MINUTES] [--model NAME] [--only-ours]

It needs the programs espeak-ng and ffmpeg. The sparse video has a sentence about once a minute over faint
noise. Ours is timed from the video file with an empty cache. The pipeline is given the decoded sound, and
decodes greedily, which is faster than its default of five beams. Neither pays for loading the model.
"""

import argparse
import os
import random
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import longlook
from longlook.models.embedded.device import best_device, best_dtype
from longlook.models.embedded.whisper import open_whisper

RATE = 16_000
RAW = ["-f", "f32le", "-ac", "1", "-ar", str(RATE)]
WHO = ["The manager", "Our teacher", "My brother", "The new doctor", "A young student", "The police officer"]
DID = ["found", "ordered", "forgot", "described", "repaired", "delivered", "photographed"]
WHAT = ["the yellow bicycle", "a broken window", "the old computer", "an empty bottle", "the large table"]
WHERE = ["in the garden", "at the station", "behind the library", "near the hospital", "on the second floor"]
WHEN = ["yesterday morning", "last summer", "before the meeting", "after breakfast", "on Saturday evening"]


def ffmpeg(*arguments, given):
    return subprocess.run(["ffmpeg", "-v", "error", *arguments], input=given, stdout=-1, check=True).stdout


def speak(text):
    wave = subprocess.run(["espeak-ng", "-v", "en-us", "-s", "160", "--stdout", text], stdout=-1, check=True)
    return np.frombuffer(ffmpeg("-i", "-", *RAW, "-", given=wave.stdout), np.float32)


def film(path, minutes, pauses, seed):
    """Returns the sound, and each sentence with its start."""
    choices, sentences = random.Random(seed), []
    sound = np.random.default_rng(seed).standard_normal(round(minutes * 60 * RATE), np.float32) * 0.002
    start = choices.uniform(*pauses)
    while start < minutes * 60 - 8:
        text = " ".join(choices.choice(part) for part in (WHO, DID, WHAT, WHERE, WHEN)) + "."
        spoken = speak(text)
        sound[round(start * RATE) :][: len(spoken)] += spoken * 0.7
        sentences.append((start, text))
        start += len(spoken) / RATE + choices.uniform(*pauses)
    picture = ["-f", "lavfi", "-i", f"color=gray:s=64x64:r=25:d={minutes * 60}", "-preset", "ultrafast"]
    coding = ["-ar", "48000", "-ac", "2", "-aac_coder", "fast"]
    ffmpeg(*RAW, "-i", "-", *picture, *coding, str(path), given=sound.tobytes())
    return sound, sentences


def words(text):
    return re.findall(r"\w+", text.lower())


def word_errors(said, written):
    """The edit distance in words, as a share of those said."""
    row = list(range(len(written) + 1))
    for number, word in enumerate(said, 1):
        above, row = row, [number]
        for place, other in enumerate(written):
            row.append(min(above[place] + (word != other), above[place + 1] + 1, row[-1] + 1))
    return row[-1] / len(said)


def placed(sentences, cues):
    """How many sentences have a cue that starts within 2 s of them and holds most of their words."""
    return sum(
        any(abs(time - start) <= 2 and word_errors(words(text), words(line)) < 0.5 for time, line in cues)
        for start, text in sentences
    )


@contextmanager
def row(video, method, sentences):
    cues, wall, cpu = [], time.perf_counter(), time.process_time()
    yield cues
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    errors = word_errors(*(words(" ".join(text for _, text in lines)) for lines in (sentences, cues)))
    found = f"{placed(sentences, cues)} of {len(sentences)}"
    print(f"| {video} | {method} | {wall:.1f} | {cpu:.1f} | {errors:.1%} | {found} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--sparse", type=float, default=10, metavar="MINUTES")
    parser.add_argument("--continuous", type=float, default=4, metavar="MINUTES")
    parser.add_argument("--model", default="openai/whisper-base")
    parser.add_argument("--only-ours", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    from transformers import logging, pipeline

    logging.set_verbosity_error()
    open_whisper(options.model)
    stock = pipeline("automatic-speech-recognition", options.model, device=best_device(), dtype=best_dtype())
    print("| Video | Method | Seconds | CPU seconds | Word errors | Placed within 2 s |\n" + "|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LONGLOOK_HOME"] = folder
        for kind, pauses in {"sparse": (20, 100), "continuous": (0.1, 0.6)}.items():
            if not (minutes := getattr(options, kind)):
                continue
            path, video = Path(folder, f"{kind}.mp4"), f"{minutes:g} min, {kind}"
            sound, sentences = film(path, minutes, pauses, options.seed)
            with row(video, "longlook", sentences) as cues:
                cues += [
                    (cue.start, cue.text) for cue in longlook.transcribe(path, speech_model=options.model)
                ]
            if not options.only_ours:
                with row(video, "pipeline", sentences) as cues:
                    chunks = stock(sound, return_timestamps=True, generate_kwargs={"num_beams": 1})["chunks"]
                    cues += [(chunk["timestamp"][0], chunk["text"]) for chunk in chunks]


if __name__ == "__main__":
    main()

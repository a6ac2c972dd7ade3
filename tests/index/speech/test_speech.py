import asyncio
import subprocess
import sys

import pytest
from filelock import FileLock

from longlook import Video, events
from longlook.index.speech import Speech
from longlook.settings import load_settings
from tests.index.speech.tones import film

WORDS = [(5, 3, 5), (6, 28, 33), (7, 58.5, 60.5), (8, 97, 99.5)]
TALK = [(3 + n % 20, 1 + 6 * n, 5 + 6 * n) for n in range(50)]


def built(path, *within, seconds=float("inf"), **options):
    speech = Speech(Video(path), *within, **options)
    assert asyncio.run(speech.build(seconds=seconds))
    return speech


def assert_heard(speech, words):
    cues = speech.cues()
    assert [cue.text for cue in cues] == [f"Word {number}." for number, _, _ in words]
    for cue, (_, start, end) in zip(cues, words, strict=True):
        assert (cue.start, cue.end) == pytest.approx((start, end), abs=0.45)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {"codec": "aac"}),
        ("late.mkv", {"present": [(2, 100)]}),
        ("gaps.mkv", {"present": [(0, 6), (27, 62), (95, 100)]}),
        ("broadcast.ts", {"codec": "mp2"}),
        ("right.mkv", {"layout": "stereo", "gains": (0, 1)}),
        ("opposed.mkv", {"layout": "stereo", "gains": (1, -1)}),
        ("centre.mkv", {"layout": "5.1", "gains": (0, 0, 1, 0, 0, 0)}),
        ("second.mkv", {"tracks": 2}),
        ("quiet.mkv", {"gains": (0.03,)}),
    ],
)
def test_words_keep_their_times_though_packed_into_one_window(tmp_path, ears, name, options):
    assert_heard(built(film(tmp_path / name, 100, WORDS, **options)), WORDS)


def test_ranges_add_up_to_the_whole_with_no_word_cut_or_heard_twice(tmp_path, ears):
    path = film(tmp_path / "talk.mkv", 302, TALK)
    middle = built(path, 123, 171)
    assert_heard(middle, TALK[20:29])
    assert middle.covered() == [(123, 171)]
    whole = built(path)
    assert_heard(whole, TALK)
    assert len(ears.heard) == len(TALK)
    assert whole.covered() == [(0, pytest.approx(302, abs=0.1))]


def test_it_stops_in_time_and_goes_on_from_there(tmp_path, ears, monkeypatch):
    path, transcribe = film(tmp_path / "talk.mkv", 302, TALK), ears.transcribe

    async def slowly(*arguments, **options):
        await asyncio.sleep(0.5)
        return await transcribe(*arguments, **options)

    monkeypatch.setattr(ears, "transcribe", slowly)
    speech = Speech(Video(path))
    before = speech.seconds_needed()
    assert not asyncio.run(speech.build(seconds=0.5))
    ((start, end),) = speech.covered()
    assert start == 0 < end < 60
    assert 0 < speech.seconds_needed() < before
    assert_heard(built(path), TALK)
    assert len(ears.heard) == len(TALK)
    assert speech.seconds_needed() == 0
    assert asyncio.run(speech.build(seconds=0))


def test_two_at_once_share_the_work(tmp_path, ears):
    path = film(tmp_path / "talk.mkv", 302, TALK)

    async def both():
        return await asyncio.gather(*(Speech(Video(path)).build() for _ in range(2)))

    assert asyncio.run(both()) == [True, True]
    assert_heard(Speech(Video(path)), TALK)
    assert len(ears.heard) == len(TALK)


def test_waiting_for_another_process_ends_at_the_deadline(tmp_path, ears):
    speech = Speech(Video(film(tmp_path / "a.mkv", 10, WORDS[:1])))
    with FileLock(speech._parts[0].store.folder / "lock"):
        assert not asyncio.run(speech.build(seconds=0.2))
    assert not speech.covered()


def test_a_damaged_stretch_is_done_again(tmp_path, ears, home):
    path = film(tmp_path / "talk.mkv", 302, TALK)
    built(path)
    first, *others = sorted(home.rglob("from-*.json"))
    assert others
    first.write_bytes(b"")
    assert_heard(built(path), TALK)


def test_a_folder_is_one_timeline(tmp_path, ears):
    film(tmp_path / "1.mkv", 10, tracks=0)
    film(tmp_path / "2.mkv", 10, [(5, 3, 5)])
    film(tmp_path / "3.mkv", 10, [(6, 1, 2)])
    video = Video(tmp_path)
    assert Speech(video).covered() == [(0, 10)]
    assert_heard(built(tmp_path, files=video.files[2:]), [(6, 21, 22)])
    assert_heard(built(tmp_path), [(5, 13, 15), (6, 21, 22)])


def test_another_language_or_model_is_another_transcript(tmp_path, ears):
    path = film(tmp_path / "a.mkv", 10, WORDS[:1])
    built(path)
    assert built(path, settings=load_settings(language="pt-BR")).cues()[0].text == "Word 5 in pt."
    built(path, settings=load_settings(speech_model="mine"))
    assert ears.heard == [(5, "quick"), (5, "strong"), (5, "mine")]


def test_the_strong_model_takes_only_what_the_quick_one_passes_over(tmp_path, ears):
    words = [(5, 1, 3), (31, 5, 7), (6, 9, 11)]
    assert_heard(built(film(tmp_path / "a.mkv", 12, words)), words)
    assert ears.heard == [(5, "quick"), (6, "quick"), (31, "strong")]


def test_offline_the_quick_model_does_it_all_and_says_so(tmp_path, ears):
    ears.missing, seen = "strong", []
    with events.listen(seen.append):
        assert_heard(built(film(tmp_path / "a.mkv", 8, [(31, 5, 7)])), [(31, 5, 7)])
    assert any("Cannot get strong" in event.data.get("text", "") for event in seen)


def test_with_no_voice_neither_torch_nor_whisper_is_loaded(tmp_path):
    film(tmp_path / "mute.mkv", 5, tracks=0)
    film(tmp_path / "silent.mkv", 5)
    film(tmp_path / "tune.mkv", 20, [(3 + n % 5, n, n + 0.9) for n in range(20)])
    script = (
        "import sys, longlook; assert longlook.transcribe(sys.argv[1]) == []; "
        "assert 'onnxruntime' in sys.modules and not {'torch', 'transformers'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)

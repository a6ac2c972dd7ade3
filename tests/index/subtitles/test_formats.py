import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from longlook.errors import InputError
from longlook.index.subtitles import Cue, Subtitles, formats
from longlook.index.subtitles.writing import as_text

SAID = [Cue(1, 2.5, "Where is the ferry?"), Cue(3661.04, 3662, "Pier 4 < pier 5 & closer")]
SRT = """1
00:00:01 --> 00:00:02,5 X1:10 X2:20
<font color="red">Where is</font>
{\\an8}the ferry?

2
01:01:01.04 --> 01:01:02,000
Pier 4 < pier 5 & closer
"""
VTT = """WEBVTT - harbour

STYLE
::cue { color: red }

00:01.000 --> 00:02.500 line:80%
<c.loud>Where is the ferry?</c>

NOTE check this
with the author

the reply
1:01:01.04 --> 1:01:02.000
Pier 4 &lt; pier 5 &amp; closer
"""
ASS = r"""[Script Info]
[V4+ Styles]
Style: Default,Arial,not a size
[Events]
Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text
Dialogue: 0,0:00:01.00,0:00:02.50,Default,,0,0,0,,{\i1}Where is\Nthe ferry?
Comment: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,retime this
Dialogue: 0,0:00:03.00,0:00:04.00,Default,,0,0,0,,{\p1}m 0 0 l 9 9
Dialogue: 0,1:01:01.04,1:01:02.00,Default,,0,0,0,,Pier 4 < pier 5 & closer
"""
PAIRS = [{"timestamp": [1, 2.5], "text": SAID[0].text}, {"timestamp": [3661.04, None], "text": SAID[1].text}]
CLOCKS = [
    {"start": "00:00:01.000", "end": "00:02.5", "line": SAID[0].text},
    {"start": "01:01:01.040", "end": 3662, "content": SAID[1].text},
]
TEXTS = [SRT, VTT, ASS, json.dumps(PAIRS), json.dumps(CLOCKS, indent=1), json.dumps({"segments": CLOCKS})]


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "words.txt").write_bytes(text.encode(encoding))
        return formats.read_file(tmp_path / "words.txt", 3662)

    return read


@pytest.mark.parametrize("text", TEXTS, ids=range(len(TEXTS)))
@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r", "utf-8-sig")])
def test_every_format_says_the_same(read, text, newline, encoding):
    assert read(text.replace("\n", newline), encoding) == SAID


@pytest.mark.parametrize("text", [SRT.replace("\n", "\n\n"), SRT.replace("\n\n", "\n")])
def test_blank_lines_may_be_doubled_or_missing(read, text):
    assert read(text) == SAID


def test_a_number_that_is_spoken_is_kept(read):
    text = "1\n0:00:01,0 --> 0:00:02,0\nRoom\n101\n\n2\n0:00:03,0 --> 0:00:04,0\n7\n"
    assert [cue.text for cue in read(text)] == ["Room 101", "7"]


def test_speakers_keep_their_names(read):
    text = "WEBVTT\n\n00:01.000 --> 00:03.000\n<v Ana Lima>Agreed?</v><v.loud Bo>Yes.</v>\n"
    assert read(text) == [Cue(1, 3, "Ana Lima: Agreed? Bo: Yes.")]


def test_words_after_a_drawing_are_kept():
    assert formats.ass_text(r"{\pos(1,2)\p1}m 0 0{\b1} l 9 9{\p0}Exit\hhere") == "Exit here"


@pytest.mark.parametrize("piece", ["{", "}", "{}", r"{\i1}a", r"{\p1", "<v ", "<v.a"])
def test_a_line_of_many_tags_takes_little_time(read, piece):
    began = time.process_time()
    for text in (ASS, SRT):
        cues = read(text.replace("Where is", "Where is" + piece * 50_000))
        assert cues[0].text.startswith("Where is") and cues[0].text in as_text(cues, "srt")
    assert time.process_time() - began < 3


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_what_is_written_reads_back(read, format):
    cues = [*SAID, Cue(900 * 3600, 900 * 3600 + 59.999, r"Open C:\new {now}")]
    assert read(as_text(cues, format)) == cues


def test_rolling_captions_lose_their_repeats(read):
    text = (
        "WEBVTT\n\n00:01.000 --> 00:03.000\n \nwe<00:00:01.500><c> mix</c>\n\n"
        "00:03.000 --> 00:03.010\nwe mix\n \n\n"
        "00:03.010 --> 00:05.000\nwe mix\nthe<00:00:04.000><c> flour</c>\n\n"
        "00:05.000 --> 00:05.010\nthe flour\n \n\n"
        "00:05.010 --> 00:07.000\nthe flour\nthe flour\n"
    )
    assert read(text) == [Cue(1, 3.01, "we mix"), Cue(3.01, 5.01, "the flour"), Cue(5.01, 7, "the flour")]


def test_a_line_that_is_really_said_twice_stays(read):
    assert len(read("0:01.0 --> 0:02.0\nNo!\n\n0:02.0 --> 0:03.0\nNo!\n")) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "holds no subtitles"),
        ("Minutes of the meeting", "holds no subtitles"),
        (SRT.replace("01:01:02,000", "soon"), "line 7 has times"),
        (SRT.replace("01:01:02,000", "01:61:02,000"), "line 7 has times"),
        (ASS.replace("0:00:02.50", "soon"), "Cannot read"),
        ('[{"start": 1, "text": "a"}, {"text": "b"}]', "cue 2 needs"),
        ('[{"start": 1', "Cannot read"),
        ('{"title": "a"}', "not a list of cues"),
    ],
)
def test_a_bad_file_gets_one_line(read, text, cause):
    with pytest.raises(InputError, match=cause) as error:
        read(text)
    assert "\n" not in str(error.value)


def test_what_is_no_subtitle_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge.srt").open("wb") as file:
        file.truncate(formats.MAX_BYTES + 1)
    for name, cause in {"huge.srt": "too large", "absent.srt": "Check the path", "": "not a file"}.items():
        with pytest.raises(InputError, match=cause):
            formats.read_file(tmp_path / name, 10)


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 9))), st.integers(0, 30), st.integers(1, 9))
def test_between_finds_exactly_the_cues_that_overlap(spans, start, length):
    subtitles = Subtitles(Cue(first, first + lasts, str(n)) for n, (first, lasts) in enumerate(spans))
    expected = [cue for cue in subtitles.cues if cue.start < start + length and cue.end > start]
    assert subtitles.between(start, start + length) == expected


def test_a_snippet_is_the_first_the_middle_and_the_last():
    subtitles = Subtitles(Cue(n, n + 1, text) for n, text in enumerate("abcdeff"))
    assert [subtitles.snippet(*span) for span in [(0, 7), (4, 7), (8, 9)]] == ["a | d | f", "e | f", ""]

"""Whatever a parser of ours is given, it reads it or says what is wrong, and quickly."""

import json
import math
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import entry_points

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from longlook import report
from longlook.errors import InputError
from longlook.evaluation.loading import load_questions
from longlook.index.subtitles.formats import read_file
from longlook.models import Message, ToolCall
from longlook.models.textual import find_json, with_calls
from longlook.run import Question, history
from longlook.run.answering import stated
from longlook.run.replies import read_action
from longlook.strategies import load_strategy
from longlook.strategies.scout.tools import LOOKS
from longlook.strategies.zoomer import wire
from longlook.times import parse_time
from tests.report.stored import ANSWERED, RELEASED, lines_of, stored, write

rewriting_one_file = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])

NUMBERS = [
    "0",
    "1",
    "-1",
    "59",
    "60",
    "1.5",
    "1,5",
    "1e308",
    "1e999",
    "nan",
    "inf",
    "٣",
    "²",
    "9" * 400,
    "9" * 5000,
]
ODD = ["", " ", "\n", "\r", "\t", "\x00", "\\", '"', "'", "é", "世", "\u2028", "\ud800", "/", "..", *NUMBERS]
JSON = ["{", "}", "[", "]", ":", ",", '"', "null", "true", "NaN", "Infinity", "\\ud800"]
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from([*ODD, 10**400, -1e308, 1e308]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(ODD), inner, max_size=2),
    max_leaves=4,
)

SUBTITLES = [
    "1\n00:00:01,000 --> 00:00:02,500\n<i>Hello</i>\n\n2\n00:00:03,000 --> 00:00:04,000\nthere &amp; back\n",
    "WEBVTT\n\nNOTE hm\n\nname\n00:01.000 --> 00:02.000 align:start\n<v A>Hello<00:01.500>\n",
    "[Script Info]\nScriptType: v4.00+\n[V4+ Styles]\nStyle: A,Arial\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Dialogue: 0,0:00:01.00,0:00:02.00,A,,0,0,0,,{\\i1\\p0}Hello\\Nthere\n",
    '{"segments": [{"start": 1, "end": "0:02", "text": "Hello"}, {"timestamp": [3, null], "text": "there"}]}',
]
QUESTIONS = {
    "a.jsonl": '{"id": 1, "video": "a.mp4", "question": "Why?", "options": ["x", "y"], "answer": "B", '
    '"span": [1, 2], "subtitles": "a.srt", "category": "c"}\n',
    "a.csv": 'id,video,question,option a,option b,answer,span\n1,a.mp4,"Why, then?",x,y,B,1:15-1:20\n',
}


def soup(*words):
    return st.lists(st.sampled_from([*words, *ODD]), max_size=10).map("".join)


@st.composite
def mangled(draw, text):
    """With a few stretches replaced, by odd text or by another piece of itself."""
    for _ in range(draw(st.integers(1, 3))):
        at, source = (draw(st.integers(0, len(text))) for _ in range(2))
        new = draw(st.sampled_from([*ODD, *JSON, text[source : source + 20]]))
        text = text[:at] + new + text[at + draw(st.integers(0, 4)) :]
    return text


@st.composite
def mutated(draw, value):
    """With one value, at any depth, replaced by any other."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else []
    if not keys or draw(st.integers(0, 7)) == 7:
        return draw(values)
    key, copy = draw(st.sampled_from(keys)), value.copy()
    copy[key] = draw(mutated(value[key]))
    return copy


def saved(path, text):
    path.write_bytes(text.encode(errors="surrogatepass"))
    return path


@given(soup(":", ".", "h", "m", "min", "s"))
def test_times(text):
    with suppress(InputError):
        assert 0 <= parse_time(text) < math.inf


@cache
def setting_names():
    names = sorted(entry_points(group="longlook.strategies").names)
    return [(name, [*type(load_strategy(name).settings).model_fields, "self", ""]) for name in names]


@given(st.data())
def test_strategy_settings(data):
    name, known = data.draw(st.sampled_from(setting_names()))
    keys = st.sampled_from(known)
    pairs = data.draw(st.lists(st.tuples(keys, st.sampled_from([*ODD, "true", "off"])), max_size=2))
    with suppress(InputError):
        strategy = load_strategy(f"{name}:{','.join(map('='.join, pairs))}")
        assert all(strategy.budget(small).frames >= 0 for small in (False, True))


@rewriting_one_file
@example('[{"start": 1, "text": "Half an emoji \\ud83d"}]')
@given(st.sampled_from(SUBTITLES).flatmap(mangled) | mutated(json.loads(SUBTITLES[-1])).map(json.dumps))
def test_subtitles(tmp_path, text):
    with suppress(InputError):
        for cue in read_file(saved(tmp_path / "a.srt", text), 60):
            assert 0 <= cue.start <= cue.end < math.inf
            assert cue.text.encode() and "\n" not in cue.text


@rewriting_one_file
@given(st.data())
def test_question_files(tmp_path, data):
    name = data.draw(st.sampled_from(list(QUESTIONS)))
    text = data.draw(mangled(QUESTIONS[name]) | mutated(json.loads(QUESTIONS["a.jsonl"])).map(json.dumps))
    with suppress(InputError):
        for item in load_questions(saved(tmp_path / name, text)):
            assert item.question and (not item.options or item.answer in (None, *item.lettered))
            assert all(0 <= start <= end < math.inf for start, end in item.spans)


@given(
    soup(
        *JSON, '{"tool": "a"', '"arguments": ', "Answer:", "<answer>", "\\boxed{", "A", "B.", "NOT FOUND", "*"
    )
)
def test_replies(text):
    assert isinstance(find_json(text), dict | None)
    assert all(isinstance(call.arguments, str) for call in with_calls(Message("assistant", [text])).calls)
    with suppress(ValueError):  # which goes back to the model
        assert stated(Question("Which?", ["x", "y"]), text, []).choice in ("A", "B", None)


@given(st.sampled_from(["frames", "sheet", "transcript"]), mutated({"start": "1:15", "end": 80}))
def test_tool_calls(name, arguments):
    with suppress(ValueError):
        look = read_action(LOOKS, ToolCall(name, json.dumps(arguments)))
        assert 0 <= min(look.start, look.end) <= max(look.start, look.end) < math.inf


@given(
    mutated({"segment": [1, 2], "fps": 4}).map(json.dumps) | mangled('{"segment": [1, 2], "fps": 4}'),
    soup("<answer>", "</answer>", "<think>", "\\boxed{", "}"),
)
def test_zoomer_wire(arguments, text):
    with suppress(ValueError):
        zoom = wire.read_zoom(arguments)
        assert zoom.start < zoom.end and zoom.frames >= 0
    assert "<answer>" not in (wire.read_answer(text) or "")
    assert "<think>" not in (wire.read_forced(text) or "")


@rewriting_one_file
@given(mutated(lines_of(RELEASED / ANSWERED)), st.booleans())
def test_traces(home, lines, killed):
    folder = next(iter(history.folders()), None) or stored()
    write(folder, (lines if isinstance(lines, list) else [lines])[: -1 if killed else None])
    assert next(history.summaries()).outcome is not None
    with suppress(InputError):
        assert report.render(folder).encode().endswith(b"</html>")
        history.load(folder).answer()


@pytest.mark.parametrize(
    "piece", ["\n", " ", "1", "1:", "<a", "{", "{}", '"', "[", "<answer>", "1:00 --> 1:01\n", ","]
)
def test_no_long_repetition_makes_a_parser_slow(tmp_path, piece):
    text, question = piece * (60_000 // len(piece)), Question("Which?", ["x", "y"])
    parsers = [
        lambda: parse_time(text),
        lambda: with_calls(Message("assistant", [text])),
        lambda: question.read_choice(text),
        lambda: wire.read_forced(text),
        lambda: read_file(saved(tmp_path / "a.srt", SUBTITLES[0] + text), 60),
        lambda: read_file(saved(tmp_path / "a.ass", SUBTITLES[2].rstrip() + text), 60),
        *(
            lambda name=name: load_questions(saved(tmp_path / name, text + QUESTIONS[name]))
            for name in QUESTIONS
        ),
    ]
    seconds = []
    for parser in parsers:
        started = time.thread_time()
        with suppress(ValueError):
            parser()
        seconds.append(round(time.thread_time() - started, 2))
    assert max(seconds) < 3, seconds  # of CPU; linear parsers need a tenth of that, and quadratic ones more

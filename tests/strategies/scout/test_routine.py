import asyncio
import json
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

import longlook
from longlook import events
from longlook.drawing import Visit, lakeside, parcel, write_video
from longlook.index import Index, Moment
from longlook.index.subtitles import Cue, Subtitles
from longlook.models import Message, ModelError, Reply, Spend
from longlook.strategies.scout.check import Checked
from longlook.strategies.scout.kinds import kind_of, visible
from longlook.strategies.scout.occurrences import merged
from tests.fakes import COLOURS, FakeModel, colours_in, names_the_colour, squares_video

OPTIONS = ["Blue", "Green", "Red"]
ROUTINE = "scout:plan=false"


def small_model(wanted=None):
    """It confirms a picture of the colour that is `wanted`, or named, or else of any."""

    def respond(request):
        if "Yes" not in request.choices:
            return names_the_colour(request) if request.choices else f"It is {seen(request) or 'grey'}. Yes."
        named = (
            [wanted]
            if wanted
            else re.findall(rf"\b(?:{'|'.join(COLOURS)})", request.messages[0].text.lower())
        )
        return "Yes" if not request.pictures or seen(request) in (named or COLOURS) else "No"

    def seen(request):
        return next((colour for p in request.pictures for colour in colours_in(p.image)), None)

    return FakeModel(respond, small=True)


@pytest.fixture(scope="module")
def parade(tmp_path_factory):
    squares = [("green", 20, 26), ("red", 70, 76), ("blue", 76, 90), ("red", 130, 136), ("red", 180, 186)]
    return squares_video(tmp_path_factory.mktemp("parade") / "parade.mp4", 200, squares)


@pytest.mark.parametrize("model", [small_model(), FakeModel(names_the_colour)])
@pytest.mark.parametrize("frames", [1, 2, 5, None])
def test_it_finds_six_seconds_in_ten_minutes(squares, search_model, model, frames):
    answer = longlook.ask(squares, "What colour is the square?", OPTIONS, ROUTINE, model, max_frames=frames)
    assert (answer.choice, answer.text, answer.status) == ("C", "Red", "answered")
    assert 403 <= answer.evidence[0].time < 409
    assert colours_in(answer.evidence[0].image) == ["red"]
    assert answer.usage.frames <= (frames or 9)
    assert (answer.coverage.searched, answer.coverage.heard) == ([(0, 600)], [])


def test_a_tight_budget_keeps_the_best_frame(squares, search_model):
    model = FakeModel(names_the_colour, context_tokens=700)
    best = longlook.find(squares, "What colour is the square?")[0]
    answer = longlook.ask(squares, "What colour is the square?", OPTIONS, ROUTINE, model)
    assert (answer.text, answer.coverage.looked_at) == ("Red", [best.time])


def test_the_check_passes_over_a_match_that_the_model_does_not_confirm(parade, search_model):
    answer = longlook.ask(parade, "Is the large one green or blue?", OPTIONS, model=small_model("blue"))
    assert answer.text == "Blue"
    assert all(76 <= item.time < 90 for item in answer.evidence)


def test_when_the_search_misleads_a_capable_model_looks_across_the_rest(tmp_path, search_model, monkeypatch):
    path = squares_video(tmp_path / "late.mp4", 600, [("red", 500, 560)])
    blind_to_it = search_model.embed_pictures
    monkeypatch.setattr(
        search_model,
        "embed_pictures",
        lambda images, **_: blind_to_it([i.convert("L").convert("RGB") for i in images]),
    )
    assert longlook.ask(path, "What is the square?", None, ROUTINE, FakeModel(names_the_colour)).text == "red"


@pytest.mark.parametrize("model", [small_model(), FakeModel(names_the_colour)])
def test_what_is_not_there_is_not_found(tmp_path, search_model, model):
    path = squares_video(tmp_path / "grey.mp4", 200, [])
    answer = longlook.ask(path, "What colour is the square?", OPTIONS, ROUTINE, model)
    assert (answer.status, answer.choice, answer.evidence) == ("not_found", None, [])
    assert (answer.coverage.searched, answer.coverage.heard) == ([(0, 200)], [])  # it has no sound


@pytest.mark.parametrize(
    ("question", "span"),
    [("What colour is the square?", {"start": 390, "end": 420}), ("What is this video mainly about?", {})],
)
def test_a_short_video_or_a_question_about_the_whole_needs_no_index(squares, search_model, question, span):
    coverage = longlook.ask(squares, question, OPTIONS, model=small_model(), **span).coverage
    assert (search_model.embedded, coverage.searched) == (0, [])
    assert coverage.longest_gap[1] - coverage.longest_gap[0] < (coverage.end - coverage.start) / 6


def test_without_the_local_extra_it_says_that_it_cannot_search(squares, monkeypatch, caplog):
    monkeypatch.setattr("longlook.extras.is_installed", lambda extra: extra != "local")
    answer = longlook.ask(squares, "What is the square?", None, ROUTINE, FakeModel(names_the_colour))
    assert (answer.usage.frames, answer.coverage.searched) == (32, [])
    assert "only subtitles" in caplog.text


@pytest.mark.parametrize(
    ("question", "options", "right"),
    [
        ("How many times does a red square show?", ["Once", "Twice", "Three times", "4"], "Three times"),
        ("How often is it yellow?", ["Never", "Once"], "Never"),
        ("In which order do they come?", ["blue, then green", "green, then blue"], "green, then blue"),
        ("What is the correct order? (1) blue (2) green", ["1->2", "2->1"], "2->1"),
        ("Which appears last?", ["Blue", "Green"], "Blue"),
        ("Which came first, the blue one or the green one?", None, "the green one (0:2"),
        ("Which of these never appears?", ["Red", "Yellow", "Blue"], "Yellow"),
        ("What comes right before the blue square?", OPTIONS, "Red"),
        ("When is it green?", ["0:22", "1:20", "3:00"], "0:22"),
        (
            "When does the green square disappear?",
            None,
            "The last frame with it is at 0:25.50, and the first without it at 0:26.00.",
        ),
    ],
)
def test_each_kind_of_question(parade, search_model, question, options, right):
    answer = longlook.ask(parade, question, options, model=small_model())
    assert (answer.status, answer.text[: len(right)]) == ("answered", right)


def test_a_lasting_change_is_timed_to_the_frame_with_no_index(parcel_taken, search_model):
    answer = longlook.ask(
        parcel_taken, "When did the red parcel vanish, and who took it?", model=small_model()
    )
    assert [item.time for item in answer.evidence[:2]] == [187, 186]
    assert answer.text.startswith("The last frame with it is at 3:06.00") and not answer.coverage.searched


def test_a_lasting_change_of_something_else_is_no_answer(parcel_taken, search_model):
    assert (
        longlook.ask(parcel_taken, "When did the green van vanish?", model=small_model()).status
        == "not_found"
    )


def test_a_summary_has_timed_chapters_and_quotes_what_is_said(tmp_path):
    path = squares_video(tmp_path / "two.mp4", 400, [("red", 0, 200), ("blue", 200, 400)])
    subtitles = Subtitles([Cue(350, 400, "Thanks for coming.")])
    answer = longlook.ask(path, "Summarise this.", model=small_model(), subtitles=subtitles)
    titles = [chapter["title"] for chapter in answer.details["chapters"]]
    assert titles == ["It is red", "It is blue", "“Thanks for coming.” (said at 5:50) It is blue"]
    assert [colours_in(item.image) for item in answer.evidence] == [["red"], ["blue"], ["blue"]]


@pytest.mark.parametrize("span", [{}, {"end": 100}])
def test_an_answer_from_speech_leads_with_the_words(squares, search_model, keywords_only, span):
    subtitles = Subtitles([Cue(70, 73, "The ticket costs forty."), Cue(90, 93, "Lunch is at one.")])
    answer = longlook.ask(squares, "Ticket costs?", model=small_model(), subtitles=subtitles, **span)
    assert answer.text == "“The ticket costs forty.” (said at 1:10)"
    assert (answer.evidence[0].source, answer.evidence[0].time) == ("speech", 70)


def test_an_open_answer_quotes_every_good_passage_in_time_order(squares, search_model, keywords_only):
    said = [
        "Today: the ticket price.",
        "The ticket price is forty.",
        "Lunch.",
        "No, a ticket price of thirty.",
    ]
    subtitles = Subtitles(Cue(100 * n, 100 * n + 3, text) for n, text in enumerate(said, 1))
    answer = longlook.ask(squares, "ticket price", model=small_model(), subtitles=subtitles)
    assert re.findall("“(.*)”", answer.text) == [said[0], said[1], said[3]]


@pytest.mark.parametrize(("sureness", "pictures"), [(0.9, [1, 1]), (0.5, [1, 1, 3])])
def test_more_frames_are_shown_only_when_one_leaves_doubt(tmp_path, search_model, sureness, pictures):
    def draw(time):
        image = Image.new("RGB", (160, 96), (120, 120, 120))
        if 100 <= time < 112:
            ImageDraw.Draw(image).rectangle((8 * (time - 100), 20, 8 * (time - 100) + 60, 80), COLOURS["red"])
        return image

    def respond(request):
        choice = "Yes" if "Yes" in request.choices else names_the_colour(request)
        return Reply(Message("assistant", [choice]), Spend(), scores={choice: sureness})

    model = FakeModel(respond, small=True)
    path = write_video(tmp_path / "moving.mp4", draw, 200, 2)
    assert longlook.ask(path, "What colour is the square?", OPTIONS, model=model).text == "Red"
    assert [len(request.pictures) for request in model.requests] == pictures
    assert sum(not picture.glance for picture in model.requests[-1].pictures) == 1


def test_frames_that_look_the_same_are_shown_once(squares, search_model):
    assert longlook.ask(squares, "What colour is the square?", model=small_model()).usage.frames == 1


def test_a_reply_that_loops_is_no_answer(squares):
    looping = Reply(Message("assistant", ["A total of 1" + "0" * 150]), Spend(), "cut_off")
    answer = longlook.ask(
        squares, "The total?", None, "uniform:frames=2", FakeModel(lambda _: looping, small=True)
    )
    assert (answer.status, "000" in answer.text) == ("invalid_reply", False)


def checker_of(respond):
    """A capable model that checks matches. `respond` gets the colours of each picture."""
    return FakeModel(lambda request: json.dumps(respond([colours_in(p.image) for p in request.pictures])))


def test_neighbours_that_the_model_tells_apart_are_both_listed(tmp_path, search_model):
    path = squares_video(tmp_path / "two.mp4", 200, [("green", 60, 66), ("blue", 70, 76)])

    def respond(pictures):
        seen = sorted({colour for colours in pictures for colour in colours})
        return {"note": " ".join(seen), "matches": bool(seen), "same": len(seen) == 1}

    found = longlook.find_all(path, "a square", model=checker_of(respond))
    assert [moment.note for moment in found.moments] == ["green", "blue"]


@pytest.mark.parametrize(
    ("wanted", "says_near"), [("a square without green", False), ("an odd square", True)]
)
def test_matches_that_fail_on_a_detail_do_not_end_a_list(tmp_path, search_model, wanted, says_near):
    greens = [("green", start, start + 6) for start in range(20, 620, 40)]
    path = squares_video(tmp_path / "many.mp4", 700, [*greens, ("blue", 660, 666)])

    def respond(pictures):
        return {"note": "", "matches": ["blue"] in pictures, "near": says_near and any(pictures)}

    (moment,) = longlook.find_all(path, wanted, model=checker_of(respond)).moments
    assert 660 <= moment.time < 666
    assert visible("someone enters without a helmet") == "someone enters"


def test_a_list_meets_a_broken_model_before_the_index_is_complete(squares, search_model, monkeypatch):
    build, allowed = Index.build, []

    async def slow(index, **options):
        allowed.append(options["seconds"])
        return await build(index, **options) and False

    def broken(_):
        raise ModelError("No such model.")

    monkeypatch.setattr(Index, "build", slow)
    with pytest.raises(ModelError):
        longlook.find_all(squares, "a square", model=FakeModel(broken))
    assert max(allowed) < 60


def test_a_follow_up_that_points_back_stays_at_that_place(parade, search_model):
    chat = longlook.Chat(parade, model=small_model())
    chat.ask("Where is the blue square?")
    answer = chat.ask("What colour was it?", OPTIONS)
    assert (answer.text, answer.usage.frames, answer.coverage.searched) == ("Blue", 1, [])
    assert chat.ask("What colour is the green square when it shows?", OPTIONS).text == "Green"


@pytest.mark.parametrize("end", [100, None])
def test_no_words_are_made_up_for_a_silent_video(parade, search_model, end):
    chat = longlook.Chat(parade, model=small_model(), end=end)
    assert chat.ask("What did the man say by the green square?").status == "not_found"
    chat.ask("Where is the blue square?")
    assert chat.ask("What did he say?").text.startswith("Not found. Nothing is said around")


def test_a_change_in_a_folder_is_told_by_file_and_by_the_cameras_clock(tmp_path, search_model):
    def camera(hour, until):
        def draw(time):
            image = lakeside([Visit(parcel, "#dc1e1e", 0, until)])(time)
            face = f"{hour}:{int(time) // 60:02}:{int(time) % 60:02}"
            ImageDraw.Draw(image).text((10, 10), face, "black", font_size=24)
            return image

        return draw

    write_video(tmp_path / "a.mp4", camera(18, 100), 100)
    write_video(tmp_path / "b.mp4", camera(19, 67), 150)
    text = longlook.ask(tmp_path, "When did the red parcel vanish?", model=small_model()).text
    assert "without it at 1:07.00 in b.mp4" in text and "“19:01:07”" in text


def test_a_board_is_read_when_it_is_fullest(tmp_path, search_model, keywords_only):
    def draw(time):
        image = Image.new("RGB", (480, 270), "white")
        for row, (text, start) in enumerate([("Growth of savings", 20), ("total = 1250", 50)]):
            if start <= time < 80:
                ImageDraw.Draw(image).text((30, 40 + 70 * row), text, "black", font_size=32)
        return image

    path = write_video(tmp_path / "board.mp4", draw, 100)
    model = FakeModel(lambda request: "Yes" if request.choices else "It is made up.", small=True)
    quote, remark = longlook.ask(path, "Copy growth savings", model=model).text.rsplit("\n", 1)
    assert quote.startswith("“Growth of savings\ntotal = 1250”")
    assert re.fullmatch(r"That screen is up from 0:2\d to 1:(19|2\d)\.", remark)


def test_a_slow_index_gives_a_provisional_answer_first(squares, search_model, monkeypatch):
    build, heard = Index.build, []

    async def half_at_first(index, **options):
        return await build(index if heard else index.within(0, 240), **options) and bool(heard)

    monkeypatch.setattr(Index, "build", half_at_first)
    with events.listen(
        lambda event: heard.append(event.data["text"]) if event.kind == "provisional" else None
    ):
        answer = longlook.ask(squares, "What colour is the square?", OPTIONS, model=small_model())
    assert ([text[:9] for text in heard], answer.text, answer.status) == (["Not found"], "Red", "answered")


@pytest.mark.parametrize(
    ("kind", "question"),
    [
        ("whole", "请总结一下"),
        ("whole", "What is the video as a whole mainly about?"),
        ("moment", "What is the man talking about at the gate?"),
        ("moment", "How many people are in the lift?"),
        ("moment", "When the door opens, what is he holding?"),
        ("moment", "When the man appears, who is beside him?"),
        ("moment", "Who appears on the poster?"),
        ("moment", "What does she do after sitting down?"),
        ("beside", "What happens after the bus?"),
        ("count", "Every time someone enters without a helmet."),
        ("change", "¿Cuándo desapareció el paquete?"),
        ("when", "Quando ele fala da regra da cadeia?"),
    ],
)
def test_the_words_say_what_kind_of_question_it_is(kind, question):
    assert kind_of(question) == kind


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(1, 20), st.sampled_from("ab")), max_size=12))
def test_merging_loses_no_match_and_leaves_no_neighbours(matches):
    offsets = {"a": 0, "b": 220}
    moments = [
        Moment(at, file, at, at + length, 0.5, False, offsets[file] + at) for at, length, file in matches
    ]
    found = [Checked(moment, moment.end, None) for moment in moments]
    joined = [each.moment for each in asyncio.run(merged(found, lambda *_: asyncio.sleep(0, True)))]
    assert all(
        any(j.video == m.video and j.start <= m.start and m.end <= j.end for j in joined) for m in moments
    )
    assert all(a.video != b.video or b.start - a.end > 5 for a, b in pairwise(joined))

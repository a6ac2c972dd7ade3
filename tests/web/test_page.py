# ruff: noqa: F811
import re
import shutil
import sys

import pytest
from playwright.sync_api import expect

import longlook
from longlook.models import ModelError
from longlook.run import history
from longlook.web import Access
from tests.browser import browser, page  # noqa: F401
from tests.fakes import FakeModel, colours_in, names_the_colour
from tests.web.support import QUESTION, eventually, looker, picture, serving, spotter

expect.set_options(timeout=30_000)


def visit(page, client, path=""):
    page.goto(f"{str(client.base_url).rstrip('/')}/{path}")


def ask(page, question=QUESTION):
    page.get_by_label("Question", exact=True).fill(question)
    page.keyboard.press("Enter")


def on_screen(page):
    """The colours that the player really shows."""
    return colours_in(picture(page.locator("#screen").screenshot()).convert("RGB"))


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2


def player_time(page):
    return page.evaluate("document.getElementById('player').currentTime")


def test_ask_watch_the_steps_follow_a_citation_and_open_the_saved_report(
    page, squares, search_model, tmp_path
):
    model = spotter(delay=0.5)
    with serving(squares, model=model, strategy="scout") as client:
        visit(page, client)
        ask(page)
        expect(page.locator(".turn:has(.status) .steps .looked").first).to_contain_text("Looked at")
        model.delay = 0
        expect(page.locator("#looked i").first).to_be_visible()
        expect(page.locator(".said")).to_have_text("red")
        cited = history.load("last").answer().evidence[0].time
        assert 403 <= cited < 409

        page.locator("#track").click(position={"x": 20, "y": 20})
        eventually(lambda: player_time(page) < 60 and on_screen(page) == [])
        page.locator(".moment .go").first.click()
        assert player_time(page) == pytest.approx(cited, abs=0.01)
        eventually(lambda: on_screen(page) == ["red"])

        with page.expect_download() as download:
            page.get_by_text("Save report").click()
        download.value.save_as(tmp_path / "report.html")

        page.reload()
        page.get_by_role("button", name=QUESTION).click()
        expect(page.locator(".said")).to_have_text("red")
        ask(page, "What colour is it there?")
        expect(page.locator(".said")).to_have_count(2)
        assert history.load("last").start.earlier == [QUESTION]

        with page.expect_popup() as opened:
            page.get_by_role("link", name="Report", exact=True).first.click()
        expect(opened.value.locator("body")).to_contain_text(QUESTION)

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.locator("body")).to_contain_text(QUESTION)
    assert colours_in(picture(page.locator("img").first.screenshot()).convert("RGB")) == ["red"]


def test_stop_cancels_the_run_and_the_next_question_works(page, films):
    model = looker(delay=60)
    with serving(films / "1-red.mp4", model=model, strategy="scout") as client:
        visit(page, client)
        ask(page)
        expect(page.get_by_text("Asking fake")).to_be_visible()
        expect(page.locator(".steps")).to_contain_text("Looking across, 0:00 to 0:40")
        expect(page.locator("#lens")).to_be_visible()
        page.get_by_role("button", name="Stop").click()
        expect(page.locator(".stopped")).to_be_visible()
        eventually(lambda: next(history.summaries()).status == "cancelled")
        model.delay = 0
        page.get_by_label("Strategy").select_option("uniform")
        ask(page)
        expect(page.locator(".said")).to_have_text("red")


def test_answer_now_ends_with_what_there_is(page, squares, search_model):
    with serving(squares, model=spotter(delay=2), strategy="scout") as client:
        visit(page, client)
        ask(page)
        page.get_by_text("Answer now").click()
        expect(page.locator(".verdict")).to_have_text("Cut short")


def test_keys_move_the_player_and_the_theme_is_remembered(page, films):
    with serving(films / "1-red.mp4") as client:
        visit(page, client)
        ask(page)
        expect(page.locator(".said")).to_have_text("red")
        cited = history.load("last").answer().evidence[0].time
        page.keyboard.press("Escape")
        for key, time in [("Home", 0), ("ArrowRight", 5), (".", 5.5), ("]", cited), (",", cited - 0.5)]:
            page.keyboard.press(key)
            expect(page.locator("#position")).to_have_value(f"0:{time:05.2f}")
        page.get_by_label("Light or dark").click()
        page.reload()
        expect(page.locator("body")).to_have_css("background-color", "rgb(15, 16, 19)")


def test_a_page_of_another_origin_gets_no_frame(page, films):
    with serving(films) as client:
        frame = f"{client.base_url}/api/frame?video=films/&time=1"
        page.route(
            "**/other", lambda route: route.fulfill(content_type="text/html", body=f'<img src="{frame}">')
        )
        widths = []
        for host in ("127.0.0.1", "localhost"):
            page.goto(f"http://{host}:{client.base_url.port}/other")
            widths.append(page.evaluate("document.images[0].naturalWidth"))
    assert widths == [160, 0]


def test_a_failure_is_explained_and_can_be_tried_again(page, films):
    def respond(request):
        if len(model.requests) == 1:
            raise ModelError("The key was refused.")
        return names_the_colour(request)

    model = FakeModel(respond)
    with serving(films / "1-red.mp4", model=model) as client:
        visit(page, client, "?video=gone.mp4")
        expect(page.locator("#splash")).to_contain_text("gone.mp4")
        page.get_by_text("All videos").click()
        ask(page)
        expect(page.get_by_role("alert")).to_contain_text("The key was refused.")
        page.get_by_text("Try again").click()
        expect(page.locator(".said")).to_have_text("red")


def test_the_atlas_goes_down_to_one_frame_and_back_by_keyboard(page, squares):
    with serving(squares) as client:
        visit(page, client)
        expect(page.locator("#workspace")).to_be_visible()
        page.keyboard.press("g")
        page.locator("button.cell").nth(10).click()  # 375 to 412.5 s
        crumbs = page.locator("#crumbs button")
        expect(crumbs).to_have_text(["Whole video", "6:15–6:53"])
        for key in ["ArrowDown"] * 3 + ["ArrowRight", "Enter"]:  # 405.5 to 407.8 s
            page.keyboard.press(key)
        expect(crumbs).to_have_count(3)
        eventually(lambda: abs(middle(page, "#lens") - middle(page, "#playhead")) < 2)
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Enter")
        expect(page.locator(".frame time")).to_have_text("6:46.000")
        eventually(
            lambda: colours_in(picture(page.locator(".frame img").screenshot()).convert("RGB")) == ["red"]
        )
        assert player_time(page) == pytest.approx(406, abs=0.01)

        page.keyboard.press("Backspace")
        expect(page.locator("button.cell").nth(1)).to_be_focused()
        crumbs.first.click()
        expect(page.locator("button.cell")).to_have_count(16)
        expect(page.get_by_role("button", name="Back")).to_be_disabled()


def test_search_a_folder_and_export_the_moment(page, films, search_model, tmp_path):
    with serving(films) as client:
        visit(page, client)
        page.get_by_text("The whole folder").click()
        page.get_by_role("tab", name="Search").click()
        page.get_by_label("What to find").fill("a green square")
        page.keyboard.press("Enter")
        best = page.locator(".moment").first
        expect(best).to_contain_text("2-green.mp4 at 0:2")
        eventually(
            lambda: colours_in(picture(best.locator("img").screenshot()).convert("RGB"))[0:1] == ["green"]
        )
        best.locator(".go").click()
        eventually(lambda: on_screen(page) == ["green"])
        best.get_by_title("Export a clip").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export", exact=True).click()
        download.value.save_as(tmp_path / "clip.mp4")
    clip = longlook.Video(tmp_path / "clip.mp4")
    assert [colours_in(frame.image) for frame in clip.frames_at([0, clip.duration / 2])] == [[], ["green"]]


def test_a_format_that_the_browser_cannot_play_shows_frames_and_converted_clips(page, films):
    with serving(films / "3-blue.avi") as client:
        visit(page, client)
        expect(page.locator("#screen-note")).to_contain_text("cannot play")
        page.get_by_label("Time", exact=True).fill("0:21")
        page.keyboard.press("Enter")
        eventually(lambda: on_screen(page) == ["blue"])
        page.get_by_label("Play", exact=True).click()
        expect(page.locator("#still")).to_be_hidden()
        expect(page.locator("#position")).to_have_value(re.compile(r"0:2[2-9]"))


def test_playing_goes_on_into_a_folders_next_file(page, films):
    with serving(films) as client:
        visit(page, client, "?video=films/#t=39.5")
        page.get_by_label("Play", exact=True).click()
        expect(page.locator("#file")).to_have_text(re.compile(r"2-green.mp4 at 0:0[1-9]"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file name.")
def test_names_subtitles_and_model_text_stay_text(page, films, tmp_path):
    markup = "<img src=x id=injected> &amp; #1"
    shutil.copy(films / "1-red.mp4", tmp_path / f"{markup}.mp4")
    shutil.copy(films / "1-red.mp4", tmp_path / "other.mp4")
    (tmp_path / f"{markup}.vtt").write_text("WEBVTT\n\n00:00.000 --> 00:02.000\n&lt;img id=injected&gt;\n")
    with serving(
        tmp_path, model=FakeModel(lambda _: f"Seen: {markup}\nFrames: 1\nAnswer: {markup}")
    ) as client:
        visit(page, client)
        page.get_by_text(f"{markup}.mp4").click()
        ask(page, markup)
        for shown in ("#title", ".asked", ".said", ".moment"):
            expect(page.locator(shown)).to_contain_text(markup)
        page.get_by_role("tab", name="Atlas").click()
        expect(page.locator(".words").first).to_contain_text("<img id=injected>")
        expect(page.locator("#injected")).to_have_count(0)


def test_with_a_token_in_a_narrow_window_nothing_overflows_or_comes_from_elsewhere(page, films):
    fetched = []
    page.on("request", lambda request: fetched.append(request.url))
    page.set_viewport_size({"width": 340, "height": 700})
    with serving(films / "1-red.mp4", access=Access("secret")) as client:
        visit(page, client, "?token=secret")
        ask(page)
        expect(page.locator(".said")).to_have_text("red")
        assert "secret" not in page.url
        assert page.evaluate("document.documentElement.scrollWidth") == 340
        page.get_by_role("link", name="API").click()
        expect(page.locator("#reference")).to_contain_text("/api/hurry/{ticket}")
    assert all(url.startswith((str(client.base_url), "data:")) for url in fetched)

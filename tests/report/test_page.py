"""The report, opened from a file in a real browser."""

import io

import pytest
from PIL import Image

import longlook
from longlook import report
from tests.browser import browser, page  # noqa: F401
from tests.fakes import FakeModel, colours_in, names_the_colour
from tests.report.stored import FAILED, evidence, lines_of, stored, write

MARKUP = "\"'></title></style><img src=x onerror=alert(1)><script>alert(1)</script>{{ 7 * 7 }}"


@pytest.fixture
def opened(page, tmp_path):  # noqa: F811
    """Also checks that the page asks for nothing but itself."""
    requested = []
    page.on("request", lambda request: requested.append(request.url))

    def open_report(folder):
        page.goto(report.save(folder, tmp_path / "report.html").as_uri())
        return page

    yield open_report
    assert requested == [(tmp_path / "report.html").as_uri()]


def painted(locator):
    return Image.open(io.BytesIO(locator.screenshot())).convert("RGB")


def test_a_run_of_the_last_release_opens_whole_after_it_and_its_video_moved(opened, tmp_path):
    shown = opened(stored().rename(tmp_path / "elsewhere"))
    assert shown.inner_text("h1") == "What colour is the square?"
    assert shown.inner_text(".outcome") == "C. Red"
    times = shown.locator("#evidence .time").all_inner_texts()
    assert times == ["6:43.50", "6:45.00", "6:47.00", "6:48.50"]
    assert colours_in(painted(shown.locator("#evidence img").last)) == ["red"]
    assert "$0.0015" in shown.inner_text("#cost")

    lane, pin, searched = (
        shown.locator(selector).first.bounding_box()
        for selector in (".cited", "[href='#evidence-1'] circle", ".searched rect")
    )
    assert (pin["x"] + pin["width"] / 2 - lane["x"]) / lane["width"] == pytest.approx(403.5 / 600, abs=0.005)
    assert searched["width"] == pytest.approx(lane["width"], abs=1)

    shown.locator("summary.row").last.press("Enter")
    sent = shown.locator("details[open] figure")
    assert sent.count() == 4
    small = painted(sent.last)
    sent.last.locator("input").press("Space")
    assert colours_in(small) == ["red"]
    assert painted(sent.last).width > 4 * small.width


def test_a_time_plays_the_video_from_there(opened, squares):
    answer = longlook.ask(squares, "Which?", None, "uniform", FakeModel(names_the_colour), start=390, end=420)
    shown = opened(answer.folder)
    with shown.context.expect_page() as new:
        shown.locator("#evidence .time").first.click()
    video = new.value.locator("video")
    new.value.wait_for_function("document.querySelector('video').played.length")
    assert video.evaluate("video => video.played.start(0)") == pytest.approx(answer.evidence[0].time, abs=0.1)


def test_all_text_stays_text(opened):
    cited = evidence(note=MARKUP, quote=MARKUP, source="speech", video=f"/{MARKUP}")
    folder = stored(
        start={
            "question": MARKUP,
            "options": {"C": MARKUP},
            "earlier": [MARKUP],
            "videos": [f"/{MARKUP}"] * 2,
            "source": "javascript:alert(1)",
            "model": MARKUP,
        },
        message={"parts": [MARKUP], "calls": [{"name": MARKUP, "arguments": MARKUP}]},
        search={"query": MARKUP},
        answer={"text": MARKUP, "evidence": [cited], "details": {MARKUP: MARKUP}},
    )
    write(folder, [*lines_of(folder), {"kind": "notice", "at": 1, "text": MARKUP}])
    shown = opened(folder)
    for selector in ("h1", ".earlier", ".options bdi", ".note", "blockquote", ".query", ".caution"):
        assert shown.inner_text(selector).strip() == MARKUP
    assert shown.locator("script, [onerror], img:not([src^='data:'])").count() == 0
    assert shown.locator("a:not([href^='file:///'], [href^='#'])").count() == 0


def test_it_fits_a_phone_and_follows_the_theme_but_prints_light(opened):
    shown = opened(stored(FAILED, start={"question": "x" * 300}))
    assert "The key was refused." in shown.inner_text(".outcome")
    shown.set_viewport_size({"width": 340, "height": 700})
    shown.click("summary.row")
    assert shown.evaluate("document.documentElement.scrollWidth") == 340
    corners = []
    for media, scheme in [("screen", "light"), ("screen", "dark"), ("print", "dark")]:
        shown.emulate_media(media=media, color_scheme=scheme)
        corners.append(Image.open(io.BytesIO(shown.screenshot())).convert("L").getpixel((338, 1)) > 128)
    assert corners == [True, False, True]

"""The manual's examples run, its commands parse, and its links lead somewhere."""

import ast
import asyncio
import re
import shlex
from pathlib import Path

import pytest
import typer

from longlook import ask
from longlook.cli import app
from longlook.strategies import load_strategy
from tests.fakes import FakeModel, names_the_colour, squares_video

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def blocks(language):
    fenced = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [
        (page.name, block) for page in PAGES for block in fenced.findall(page.read_text(encoding="utf-8"))
    ]


def commands():
    lines = (line for _, block in blocks("sh") for line in block.replace("\\\n", " ").splitlines())
    found = (re.match(r"(?:uv run --extra \w+ )?longlook ([^|>$]*)$", line) for line in lines)
    return sorted({match[1] for match in found if match})


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    return squares_video(tmp_path_factory.mktemp("docs") / "match.mp4", 320, [("red", 70, 90)]).read_bytes()


@pytest.mark.parametrize(("page", "code"), blocks("python"), ids=[page for page, _ in blocks("python")])
def test_an_example_runs(page, code, match, tmp_path, monkeypatch, search_model, keywords_only):
    for name in {"match.mp4", *re.findall(r'"(\w+\.mp4)"[,)]', code.replace('"goal.mp4"', "")), "cctv/1.mp4"}:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(match)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "longlook.models.embedded.open_embedded", lambda _: FakeModel(names_the_colour, small=True)
    )
    ask("match.mp4", "An earlier question?", strategy="blind")
    compiled = compile(code, page, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    if awaiting := eval(compiled, {"generate": lambda _: "<think>So.</think><answer>2</answer>"}):
        asyncio.run(awaiting)


@pytest.mark.parametrize("line", commands())
def test_a_command_parses(line):
    command, words = typer.main.get_command(app), shlex.split(line, comments=True)
    while words and words[0] in getattr(command, "commands", {}):
        command = command.commands[words.pop(0)]
    given = command.make_context("longlook", words).params.get("strategy") or []
    for strategy in {given} if isinstance(given, str) else set(given) - {"find"}:
        load_strategy(strategy)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_its_heading(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings], anchor

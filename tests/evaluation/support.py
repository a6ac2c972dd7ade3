import json

from longlook.evaluation import Item
from tests.fakes import COLOURS

OPTIONS = list(COLOURS)


def lines(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def about(video, id, colour="red", **more):
    """A question for `names_the_colour`."""
    fields = {"options": OPTIONS, "answer": "ABCD"[OPTIONS.index(colour)]} | more
    return Item(id, str(video), f"Which colour is square {id}?", **fields)


def stored(folder):
    return [json.loads(line) for line in (folder / "results.jsonl").read_text().splitlines()]

"""A reasoner that reads only text, and an observer that reads only the frames and labels that it is sent."""

import json
import re
from itertools import pairwise

from longlook.models import Message, ToolCall
from tests.fakes import COLOURS, colours_in

QUESTION = "In which order do the three squares appear?"
OPTIONS = ["red, green, blue", "green, blue, red", "blue, red, green", "blue, green, red"]


def interval(start, end, **more):
    return {"start_sec": start, "end_sec": end, **more}


def scan(start, end, query="Any squares?", **more):
    return "scan_observer", {"query": query, "global_interval": interval(start, end), **more}


def focus(start, end, query="Which colour?", **more):
    return "segment_observer", {"query": query, "interval": interval(start, end), **more}


def stitch(*segments, **more):
    return "stitched_observer", {
        "query": "Which order?",
        "segments": [interval(*s) for s in segments],
        **more,
    }


def finish(answer, *looks):
    return "finish", {"answer": answer, "looks": looks}


def observe(parts):
    """It gives times only to the subject table, so that a plan which needs them must use the memory."""
    seen = {}
    labelled = [(label, part) for label, part in pairwise(parts) if not isinstance(part, str)]
    for label, picture in labelled:
        number, time = re.search(r"Frame (\d+)(?:, at ([\d.]+) s)?:$", label).groups()
        for colour in colours_in(picture):
            seen.setdefault(colour, []).append((int(number), float(time or 0)))
    said = {
        "observation": f"Squares: {', '.join(seen) or 'none'}.",
        "key_frames": [f[0][0] for f in seen.values()],
    }
    if "subject_registry" in parts[-1]:
        said["subject_registry"] = {
            colour: {"description": "a square", "appeared_intervals": [[frames[0][1], frames[-1][1]]]}
            for colour, frames in seen.items()
        }
    return json.dumps(said)


def remember(text):
    table = json.loads(re.search(r"before the newest look:\n(.*)", text)[1])
    for subjects in json.loads(re.search(r"that was observed:\n(.*)", text)[1]).values():
        table |= subjects
    return json.dumps({"updated_subject_registry": table})


def order_squares(text):
    """Scan, look closely at one find, stitch all three, then answer from what the stitch said."""
    looks = len(re.findall(r"^Look \d+, ", text, re.MULTILINE))
    if not looks:
        return scan(0, float(re.search(r"lasts ([\d.]+) seconds", text)[1]), num_slices=6)
    table = re.search(r"^\[Subject Registry]\n(.*)", text, re.MULTILINE)
    subjects = json.loads(table[1]) if table else {}
    spans = [json.loads(subjects[name]["appeared_intervals"][0]) for name in COLOURS if name in subjects]
    spans = [(start - 4, end + 4) for start, end in spans] or [(0, 8)]
    if looks < 3:
        return focus(*spans[0]) if looks == 1 else stitch(*spans)
    order = re.findall(r"Squares: (.*)\.", text)[-1]
    option = re.search(rf"^([A-Z])\. {order}$", text, re.MULTILINE)
    return finish(option[1] if option else "NOT FOUND", 3)


def play(parts, plan=order_squares):
    """Whichever role the prompt asks for. A plan is a tool's name and its arguments, or text."""
    text = "\n".join(part for part in parts if isinstance(part, str))
    if text.startswith("Query:"):
        return observe(parts)
    return remember(text) if "updated_subject_registry" in text else plan(text)


def responder(plan=order_squares):
    def respond(request):
        said = play([getattr(part, "image", part) for m in request.messages for part in m.parts], plan)
        if isinstance(said, str):
            return said
        calls = said if isinstance(said, list) else [said]
        return Message(
            "assistant", calls=[ToolCall(name, json.dumps(arguments)) for name, arguments in calls]
        )

    return respond


def scripted(*plans):
    """The last is repeated."""
    remaining = list(plans)
    return responder(lambda text: remaining.pop(0) if len(remaining) > 1 else remaining[0])

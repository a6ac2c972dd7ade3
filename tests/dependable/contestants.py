"""Each strategy with a stand-in for a capable model, set one task: to name the colour of a square.

They read only the pixels and text of one prompt, so a call may be repeated, refused or cut short.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from longlook.models import Message, ToolCall
from longlook.models.hosted import sight
from tests.fakes import FakeModel, colours_in, squares_video
from tests.models.hosted.wires import Call
from tests.strategies.atlas.readers import Spotter, as_prompt
from tests.strategies.lenswalk import players as lenswalk
from tests.strategies.zoomer.players import zoom

QUESTION = "Which colour has the square?"
SECONDS, SHOWN = 160, (80, 100)


def square_video(folder, colour):
    return squares_video(folder / f"{colour}.mp4", SECONDS, [(colour, *SHOWN)], fps=1)


@dataclass(frozen=True)
class Contestant:
    strategy: str
    read: Callable

    def answer(self, prompt):
        """As `Server` calls it. A server of one's own is first asked whether it sees pictures."""
        if sight.question().messages[0].text in prompt.text:
            return colours_in(prompt.pictures[0])[0] if prompt.pictures else "I see no picture."
        return uniform(prompt) if "\nSeen: " in prompt.text else self.read(prompt)  # a strategy's last resort

    def fake(self, **limits):
        def respond(request):
            said = self.answer(as_prompt(request))
            if isinstance(said, str):
                return said
            return Message("assistant", calls=[ToolCall(said.name, json.dumps(said.arguments), said.id)])

        return FakeModel(respond, **limits)


def _sightings(prompt, label):
    """Each picture that shows a colour, by the last label before it."""
    found, name = [], None
    for part in prompt.parts:
        if isinstance(part, str):
            name = (re.findall(label, part) or [name])[-1]
        else:
            found += [(name, colour) for colour in colours_in(part)]
    return found


def _stated(prompt, colour):
    option = re.search(rf"^([A-Z])\. {colour}$", prompt.text, re.MULTILINE)
    return option[1] if option else colour


def uniform(prompt):
    if seen := _sightings(prompt, r"Frame (\d+), at"):
        return f"Seen: a square\nFrames: {seen[0][0]}\nAnswer: {_stated(prompt, seen[0][1])}"
    return "Answer: NOT FOUND"


def scout(prompt):
    """Looks at large frames after the overview, and cites one of those."""
    large = r"\b(F\d+) [\d:]+\.\d+:"
    if not re.search(large, prompt.text) and "frames" in prompt.tools:
        return Call("frames", {"start": "0", "end": str(SECONDS), "count": 8})
    if seen := [(id, colour) for id, colour in _sightings(prompt, large) if id]:
        return Call("answer", {"answer": _stated(prompt, seen[0][1]), "evidence": [{"id": seen[0][0]}]})
    return Call("not_found", {"reason": "It is all grey."})


def planner_and_observer(prompt):
    def plan(text):
        if colours := re.findall(r"Squares: (?!none)(\w+)", text):
            return lenswalk.finish(_stated(prompt, colours[0]), 1)
        if "scan_observer" in prompt.tools:
            return lenswalk.scan(0, SECONDS, num_slices=2)
        return lenswalk.finish("NOT FOUND")

    if prompt.pictures:
        seen = _sightings(prompt, r"Frame (\d+)")[:1]
        observation = f"Squares: {seen[0][1] if seen else 'none'}."
        return json.dumps({"observation": observation, "key_frames": [int(number) for number, _ in seen]})
    said = lenswalk.play(prompt.parts, plan)
    return said if isinstance(said, str) else Call(*said)


def zoomer(prompt):
    """Zooms in once on what the glance shows."""
    seen = _sightings(prompt, r"_time([\d.]+)s>")
    if not seen:
        return "<think>It is all grey.</think><answer>NOT FOUND</answer>"
    time, colour = seen[0]
    if not re.search("<tool_response>\n|no zooms left|no more zooms", prompt.text):
        return zoom(float(time), float(time) + 4, 1)
    return f"<think>Evidence: {time}s</think><answer>{_stated(prompt, colour)}</answer>"


CONTESTANTS = {
    "uniform": Contestant("uniform:frames=8", uniform),
    "scout": Contestant("scout", scout),
    "atlas": Contestant("atlas:grid=4,cell=64,workers=2", Spotter().answer),
    "lenswalk": Contestant("lenswalk:scan_frames=16", planner_and_observer),
    "zoomer": Contestant("zoomer:glance=16,max_pixels=12544", zoomer),
}

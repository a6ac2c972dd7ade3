"""The two calls with which a planner ends. Each docstring is what the model reads of that tool."""

from pydantic import BaseModel, Field

from longlook.run import Verdict
from longlook.run.answering import stated
from longlook.strategies.scout.chapters import with_chapters
from longlook.strategies.scout.desk import Desk
from longlook.strategies.scout.tools import Action


class Proof(BaseModel):
    id: str
    shows: str = Field("", description="In a few words.")


class Answer(Action):
    """Give the answer. `evidence` lists the frames and lines that prove it, the clearest first, and one
    for each item of a list or count. For a summary, add `chapters`: the id where each starts, with its title
    as `shows`. Set `sure` to false if parts that are not yet indexed could change the answer.
    """

    answer: str
    evidence: list[Proof] = Field(max_length=200)
    chapters: list[Proof] = Field([], max_length=200)
    sure: bool = True

    def verdict(self, desk: Desk) -> Verdict:
        cited, chapters = (
            [(desk.cited(proof.id), proof.shows) for proof in {proof.id: proof for proof in proofs}.values()]
            for proofs in (self.evidence, self.chapters)
        )
        verdict = with_chapters(stated(desk.run.question, self.answer, cited), chapters)
        if verdict.status == "answered" and not verdict.cited:
            raise ValueError("Cite at least one frame or line by its id, or else call not_found.")
        return verdict


class NotFound(Action, title="not_found"):
    """Say that the video does not show or say what is asked, once searches in other words and a look across
    it have turned up nothing. Use it also for a "no" to whether something is ever shown. `reason` says what
    you looked for and what is there instead.
    """

    reason: str

    def verdict(self, desk: Desk) -> Verdict:
        return Verdict(f"Not found. {self.reason}".strip(), status="not_found")

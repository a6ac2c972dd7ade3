"""What to search for, or that the question is about the whole video and no search will help."""

import re
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel, Field

from longlook.models import Request, user
from longlook.prompts import Prompts
from longlook.run import InvalidReply, Run

_prompts = Prompts(__file__)
_VIDEO = r"(?:video|recording|footage|film|movie|clip|lecture|talk|meeting)"
_WHOLE = re.compile(
    rf"""\b(?: summar(?:y|i[sz]e) | overview | overall | throughout | gist | genre | tl;?dr
        | (?:main|primary|central|general)\ (?:topic|theme|subject|idea|point|purpose|activity|content|focus)
        | (?:whole|entire|most\ of\ the|(?:kind|type|sort)\ of)\ {_VIDEO}
        | (?:this|the\ {_VIDEO}|this\ {_VIDEO}|it)\ (?:(?:is|all|mainly|mostly)\ )*about\W*$
        | (?:describe|happens\ in|happening\ in|going\ on\ in|topic\ of)\ (?:the|this)\ {_VIDEO}\W*$
        | what\ happens\W*$ | most\ of\ the\ time
        | resumen | resumo | résumé | résume | resuma | zusammenfass | worum\ geht
        | de\ qué\ (?:se\ )?trata | о\ ч[её]м
    ) | 总结 | 總結 | 概括 | 主要内容 | 主题 | 要約 | 요약""",
    re.IGNORECASE | re.VERBOSE,
)


class Plan(BaseModel):
    scope: Literal["moments", "whole"]
    descriptions: list[str] = Field(max_length=6)


async def descriptions(run: Run) -> list[str]:
    """Empty when the question is about the whole video."""
    if not run.model.small:
        with suppress(InvalidReply):
            plan = await run.fill(Request([user(_prompts("plan", run=run))]), Plan, role="plan")
            return [] if plan.scope == "whole" else plan.descriptions or [run.question.text]
    # A small model cannot plan, so words decide, and the question is its own description.
    return [] if _WHOLE.search(run.question.text) else [run.question.text]

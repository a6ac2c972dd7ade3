"""A small model cannot plan, so the question's words say what kind it is and what to search for.

English is covered well and a few other languages in part. A question that fits no kind is about one moment.
"""

import re
from typing import Literal

from longlook.index.watch.ranking import VERBS

Kind = Literal["whole", "count", "order", "absent", "beside", "change", "when", "moment"]


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE | re.VERBOSE)


_VIDEO = r"(?:video|recording|footage|film|movie|clip|lecture|talk|meeting)"
_SUMMARY = r"""summar(?:y|i[sz]e) | overview | gist | tl;?dr | chapters | outline | recap | what\ happens\W*$
    | resumen | resumo | résumé | résume | resuma | zusammenfass"""
_WHEN = r"""(?:when\ (?:does|do|did|is|was|are|were|exactly|can) | (?:at\ )?what\ (?:time|point)
    | where\ in\ the | cuándo | quando | quand | wann | когда)\b | 什么时候 | 什麼時候 | 何时 | いつ | 언제"""
_COMING_OR_GOING = f"(?-x:{'|'.join(VERBS.values())})"
_HOW_OFTEN = r"""(?: ^\W*(?:how\ many\ times | how\ often | (?:list\ )?(?:every|each)\ time
    | list\ (?:all|every) | cuántas\ veces | quantas\ vezes | combien\ de\ fois | wie\ oft
    | сколько\ раз) | 几次 | 多少次 | 何回)"""
_KINDS: dict[Kind, re.Pattern[str]] = {
    "whole": _words(
        rf"""\b(?: {_SUMMARY} | overall | throughout | genre | as\ a\ whole | most\ of\ the\ time
        | (?:main|primary|central|general)\ (?:topic|theme|subject|idea|point|purpose|activity|content|focus)
        | (?:whole|entire|most\ of\ the|(?:kind|type|sort)\ of)\ {_VIDEO}
        | (?:this|the\ {_VIDEO}|this\ {_VIDEO}|it)\ (?:(?:is|all|mainly|mostly)\ )*about\W*$
        | (?:describe|happens\ in|happening\ in|going\ on\ in|topic\ of)\ (?:the|this)\ {_VIDEO}\W*$
        | worum\ geht | de\ qué\ (?:se\ )?trata | о\ ч[её]м
        ) | 总结 | 總結 | 概括 | 主要内容 | 主题 | 要約 | 요약"""
    ),
    "count": _words(_HOW_OFTEN),
    "order": _words(
        r"""\b(?:which|what|correct|chronological)\ (?:order|sequence)\b
        | ^\W*(?:which|what|who)(?:\ of\ these)?\ (?:comes|came|appear|happen|is\ shown|is\ seen)\w*
          \ (?:first|last)\b"""
    ),
    "absent": _words(r"^\W*which\b.*\b(?:never|not|n't)\ (?:appear|happen|shown|seen|occur)"),
    "beside": _words(
        r"^\W*what\ (?:happen|come|came|appear|is\ shown|do\ we\ see)\w*\ (?:\w+\ )?(?:after|before)\b"
    ),
    "change": _words(rf"(?=.*(?:{_WHEN}))(?=.*{_COMING_OR_GOING}) | ^\W*who\ (?:took|stole|removed)"),
    "when": _words(rf"^\W*(?:{_WHEN}) | 什么时候 | 什麼時候 | 何时 | いつ | 언제"),
}
SUMMARY = _words(rf"\b(?:{_SUMMARY}) | 总结 | 總結 | 概括 | 要約 | 요약")
WHO = _words(r"\b(?:who|how|quién|quem|qui|wer|кто)\b | 谁")
VISUAL = _words(r"\b(?:colou?r|wear|dressed|looks?\ like|shape|cor\b|couleur|farbe|цвет) | 颜色")
"""Speech is not transcribed for these, unless the pictures show nothing."""
WRITING = _words(
    r"""\b(?: code | number | text | writ | word | spell | title | label | caption | sign\ say | plate
    | formula | equation | slide | spreadsheet | screen\ (?:say|show) | error | price | url | address
    | copy | read\b | código | fórmula | escrit | écrit | geschrieben | steht | написан) | 写 | 文字"""
)
SAYING = _words(r"\b(?:say|said|tell|told|talk|mention|explain|dij|diss|dit\b|sagt|сказ) | 说")
SPOKEN = _words(
    r"""\bwhat\ (?:(?:did|does|do|is|was|are|were)\ (?:s?he|they|someone|anyone
      |the\ (?:man|woman|person|people|speaker|guy|boy|girl|thief))\b.{0,40}\b(?:say|tell|shout|talk|ask)
    | (?:is|was)\ (?:being\ )?said)
    | qu[eé]\ (?:dij|dice) | que\ el[ea]\ (?:diss|diz) | was\ sagt | 说了?什么"""
)
"""Asks for somebody's words, which a small model would make up from a picture."""
SAME_PLACE = _words(
    r"""\b(?: (?:that|this|the\ same)\ (?:point|moment|time|scene|slide|frame|shot) | (?:there|then)\W*$
    | ese\ momento | nesse\ momento | ce\ moment | dem\ moment) | 那时 | 当时"""
)
PRONOUN = _words(
    r"""^(?!.*\b(?:the|an?|about|video)\b)  # one that names something is a new search
    .*\b(?:it|its|he|him|his|she|her|they|them|their|that|this)\b"""
)
_COUNTING = _words(
    rf"""{_HOW_OFTEN} (?:\ (?:is|are|was|were|does|do|did|can)\b)? (?:\ (?:we|you)\ see\b)? (?:\ any\b)?
    | \b(?:appear|pass(?:\ by)?|show\ up|shown|seen|visible|happen|occur)?
      \ ?(?:in\ th(?:e|is)\ {_VIDEO})?\W*$"""
)
_LACKING = _words(r"\s(?:without | with\ no | not\ wearing | sin | sem | sans | ohne | без)\s.*")


def kind_of(question: str) -> Kind:
    return next((kind for kind, words in _KINDS.items() if words.search(question)), "moment")


def counted(question: str) -> str:
    """What a count is of: "bus", from "How many times does any bus pass?"."""
    return _COUNTING.sub("", question).strip() or question


def visible(wanted: str) -> str:
    """What to search for. "A man without a helmet" would find helmets, so that part is left to the check."""
    return _LACKING.sub("", wanted)

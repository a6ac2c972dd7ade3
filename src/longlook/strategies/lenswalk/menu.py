"""Tools for a small reasoner. Left free it asks for seconds 0 to 0, so it chooses from a menu of ranges."""

from collections.abc import Sequence
from dataclasses import replace

from longlook.models import Tool
from longlook.models.messages import Schema
from longlook.spans import Span
from longlook.strategies.lenswalk.looks import Look
from longlook.video.cells import split

_PARTS = 4
_QUERY_CHARACTERS = 200  # the model has to write it out


def as_menu(tool: Tool, query: str, whole: Span, looks: Sequence[Look]) -> Tool:
    """On offer are the quarters of the whole, and of the ranges last looked at, so that it can narrow."""
    ranges = dict.fromkeys([*(looks[-1].targets if looks else ()), whole])
    parts = {"enum": [_interval(part) for start, end in ranges for part in split(start, end, _PARTS)]}
    arguments: dict[str, Schema] = {
        "scan_observer": {"global_interval": {"const": _interval(whole)}, "num_slices": {"const": _PARTS}},
        "segment_observer": {"interval": parts},
        "stitched_observer": {"segments": {"type": "array", "items": parts, "minItems": 2, "maxItems": 2}},
    }
    properties = {"query": {"const": query[:_QUERY_CHARACTERS]}, **arguments[tool.name]}
    schema = {"type": "object", "properties": properties, "required": [*properties]}
    return replace(tool, parameters=schema | {"additionalProperties": False})


def _interval(span: Span) -> dict[str, float]:
    return {"start_sec": round(span[0], 2), "end_sec": round(span[1], 2)}

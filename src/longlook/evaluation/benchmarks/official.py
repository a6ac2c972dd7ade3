"""Each benchmark's own headline figures and submission file."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from string import ascii_uppercase
from typing import Any

from longlook.evaluation.scoring.result import Marked
from longlook.evaluation.scoring.summary import accuracy, grouped


def mean_over_tasks(marked: Marked, blind: Marked) -> Mapping[str, float | None]:
    """MLVU's M-Avg, in which every multiple-choice task weighs the same."""
    tasks = grouped([pair for pair in marked if pair[0].options]).get("question_type", {})
    shares = [share for task in tasks.values() if (share := accuracy(task)) is not None]
    return {"m_avg": fmean(shares) if shares else None}


def knowledge_gain(marked: Marked, blind: Marked) -> Mapping[str, float | None]:
    """Video-MMMU's: the share of what was missed without the video that it makes up for."""
    after, before = (accuracy(grouped(m).get("track", {}).get("Adaptation", [])) for m in (marked, blind))
    if after is None or before is None or before == 1:
        return {}
    return {"knowledge_gain": (after - before) / (1 - before)}


def answers_by_id(marked: Marked) -> Any:
    """An unanswered question has an empty answer, never a guess."""
    return {
        item.id: result.choice or ("" if item.options or result.failed else result.text)
        for item, result in marked
    }


def indices_by_id(marked: Marked) -> Any:
    return {item.id: ascii_uppercase.index(result.choice) if result.choice else -1 for item, result in marked}


def mlvu_rows(marked: Marked) -> Any:
    answers = answers_by_id(marked)
    tasks = {item.id: task for item, _ in marked for task in item.groups.get("question_type", ())}
    return [
        {"question_id": id, "question_type": tasks.get(id), "option": said} for id, said in answers.items()
    ]


def video_mme_videos(marked: Marked) -> Any:
    videos: dict[str, dict[str, Any]] = defaultdict(lambda: {"questions": []})
    for item, result in marked:
        name, facts = item.id.partition("-")[0], {key: values[0] for key, values in item.groups.items()}
        videos[name]["questions"].append(
            {
                "question_id": item.id,
                "task_type": facts.pop("task_type", None),
                "question": item.question,
                "options": [f"{letter}. {option}" for letter, option in item.lettered.items()],
                "answer": item.answer,
                "response": result.choice or "",
            }
        )
        videos[name] |= {"video_id": name, **facts}
    return list(videos.values())

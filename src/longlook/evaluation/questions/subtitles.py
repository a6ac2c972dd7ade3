"""Subtitles that were written for a longer video than the one that a question is about."""

from longlook.evaluation.questions.item import Item
from longlook.index.subtitles import Cue, Subtitles
from longlook.index.subtitles.formats import read_file
from longlook.video import Video


def shifted_subtitles(item: Item, video: Video) -> Subtitles:
    """Those of the file that fall within the video, on its clock."""
    offset = item.subtitles_offset
    cues = read_file(item.subtitles, offset + video.duration) if item.subtitles else []
    return Subtitles(
        Cue(max(0, cue.start - offset), min(cue.end - offset, video.duration), cue.text)
        for cue in Subtitles(cues).between(offset, offset + video.duration)
    )

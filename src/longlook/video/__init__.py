"""Frames at times, sheets, clips and sources. This layer knows no model."""

from longlook.video.file import DamageError, VideoFile
from longlook.video.frame import Frame, distinct
from longlook.video.sheet import contact_sheet
from longlook.video.video import Video

__all__ = ["DamageError", "Frame", "Video", "VideoFile", "contact_sheet", "distinct"]

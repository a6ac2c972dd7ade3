"""What is known of a video, worked out once and kept."""

from longlook.index.combined import Index
from longlook.index.moments import SOURCES, Moment, Source
from longlook.index.pictures import PictureIndex

__all__ = ["SOURCES", "Index", "Moment", "PictureIndex", "Source"]

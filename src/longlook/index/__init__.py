"""What is known of a video, worked out once and kept."""

from longlook.index.moments import Moment
from longlook.index.pictures import PictureIndex

__all__ = ["Moment", "PictureIndex"]

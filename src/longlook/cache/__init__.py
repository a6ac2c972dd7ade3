"""Work that cost time, kept on disk under a size limit."""

from longlook.cache.entries import entry, fingerprint, replacing
from longlook.cache.upkeep import Stored, about_video, clear, stored, trim

__all__ = ["Stored", "about_video", "clear", "entry", "fingerprint", "replacing", "stored", "trim"]

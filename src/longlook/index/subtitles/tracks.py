"""Subtitles inside a video file."""

import json
from contextlib import closing, suppress
from dataclasses import astuple

import av
from av.stream import Discard, Disposition
from av.subtitles.stream import SubtitleStream
from av.subtitles.subtitle import AssSubtitle

from longlook import cache, events
from longlook.index.subtitles.cues import Cue
from longlook.index.subtitles.formats import ass_text
from longlook.video import VideoFile
from longlook.video.demuxer import Demuxer

_FORMAT = 1


def read_track(file: VideoFile) -> list[Cue]:
    """The text track that a player would choose. It is spread through the whole file, so it is cached."""
    if not file.has_subtitle_track:
        return []
    saved = cache.entry("subtitles", _FORMAT, file.fingerprint) / "cues.json"
    with suppress(FileNotFoundError, ValueError):
        return [Cue(*fields) for fields in json.loads(saved.read_bytes())]
    with closing(Demuxer(file.path)) as demuxer:
        tracks = demuxer.container.streams.subtitles
        texts = [track for track in tracks if track.codec_context and track.codec_context.codec.text_sub]
        if not texts:
            events.notice(f"The subtitles in {file.path.name} are not text. Give a file with --subtitles.")
            return []
        cues = _decode(demuxer, max(texts, key=_rank))
    with cache.replacing(saved) as partial:
        partial.write_text(json.dumps([astuple(cue) for cue in cues]))
    return cues


def _rank(track: SubtitleStream) -> tuple[bool, bool]:
    return Disposition.forced not in track.disposition, Disposition.default in track.disposition


def _decode(demuxer: Demuxer, track: SubtitleStream) -> list[Cue]:
    for stream in demuxer.container.streams:
        stream.discard = Discard.default if stream is track else Discard.all
    cues: list[Cue] = []
    try:
        for packet in demuxer.container.demux(track):
            if packet.pts is None or packet.time_base is None:
                continue
            start = float(packet.pts * packet.time_base) - demuxer.origin
            end = start + float((packet.duration or 0) * packet.time_base)
            # FFmpeg turns every text format into an ASS event, whose ninth field is the text.
            parts = [part.ass for part in packet.decode() if isinstance(part, AssSubtitle)]
            texts = [ass_text(part.decode(errors="replace").split(",", 8)[-1]) for part in parts]
            cues += [Cue(max(0.0, start), max(0.0, end), text) for text in texts if text]
    except av.FFmpegError:
        events.notice(f"The subtitles in {demuxer.path.name} are damaged after the first {len(cues)}.")
    return cues

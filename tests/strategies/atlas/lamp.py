"""A video of any length in which a lamp comes on, made quickly by repeating three short clips."""

from fractions import Fraction

import av

from tests.fakes import squares_video

_CLIP = 10  # seconds, which is one keyframe's worth


def lamp_video(path, seconds, fps, first_lit):
    """The lamp is a yellow square, from the frame numbered `first_lit` on."""
    per_clip = _CLIP * fps
    switch, within = divmod(first_lit, per_clip)
    lit = [("yellow", _CLIP + (within - 0.5) / fps, 3 * _CLIP)]
    dark_switch_lit = squares_video(path.with_suffix(".clips.mp4"), 3 * _CLIP, lit, fps)
    with av.open(dark_switch_lit) as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        packets = [bytes(packet) for packet in source.demux() if packet.size]
        for number in range(seconds * fps):
            clip, place = divmod(number, per_clip)
            packet = av.Packet(packets[per_clip * ((clip >= switch) + (clip > switch)) + place])
            packet.stream, packet.time_base = stream, Fraction(1, fps)
            packet.pts, packet.dts, packet.duration, packet.is_keyframe = number, number, 1, place == 0
            output.mux(packet)
    dark_switch_lit.unlink()
    return path

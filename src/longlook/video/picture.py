"""From a decoded frame to the picture that a player shows: RGB, upright, with square pixels."""

import struct
from fractions import Fraction

import av
from av.filter import Graph
from av.sidedata.sidedata import SideDataContainer, Type
from av.video.reformatter import Colorspace, VideoReformatter
from PIL import Image
from PIL.Image import Transpose

from longlook.video import hdr

_STATED_MATRICES = {1, 4, 5, 6, 7, 9}  # as H.273 numbers them; the rest are unset or exotic
_TURNS = {  # by the signs of the display matrix's a, b, c and d
    (-1, 0, 0, 1): Transpose.FLIP_LEFT_RIGHT,
    (1, 0, 0, -1): Transpose.FLIP_TOP_BOTTOM,
    (-1, 0, 0, -1): Transpose.ROTATE_180,
    (0, -1, 1, 0): Transpose.ROTATE_90,
    (0, 1, -1, 0): Transpose.ROTATE_270,
    (0, 1, 1, 0): Transpose.TRANSPOSE,
    (0, -1, -1, 0): Transpose.TRANSVERSE,
}


def to_picture(
    frame: av.VideoFrame, pixel_aspect: Fraction | None, size: int | None, scaler: VideoReformatter
) -> Image.Image:
    # Scalers leave ratios like 1280:1281 behind. Resampling for those would only blur.
    stretch = pixel_aspect if pixel_aspect and 0.1 < pixel_aspect < 10 and abs(pixel_aspect - 1) > 0.01 else 1
    width, height = shrunk(max(1, round(frame.width * stretch)), frame.height, size)
    turn, transfer, matrix = _turn(frame), frame.color_trc, _guessed_matrix(frame)
    if frame.interlaced_frame:
        frame = _deinterlaced(frame)
    plane = scaler.reformat(frame, width, height, "rgb24", src_colorspace=matrix, threads=1).planes[0]
    stride, direction = abs(plane.line_size), 1 if plane.line_size > 0 else -1
    image = Image.frombytes("RGB", (width, height), memoryview(plane), "raw", "RGB", stride, direction)
    if transfer in hdr.TRANSFERS:
        image = image.filter(hdr.tone_map(transfer))
    return image if turn is None else image.transpose(turn)


def shrunk(width: int, height: int, size: int | None) -> tuple[int, int]:
    """The same shape with no side longer than `size`."""
    scale = 1.0 if size is None else min(1.0, size / max(width, height))
    return max(1, round(width * scale)), max(1, round(height * scale))


def _guessed_matrix(frame: av.VideoFrame) -> Colorspace | None:
    """What players assume when a file does not state its colour matrix."""
    if frame.colorspace in _STATED_MATRICES or frame.format.is_rgb:
        return None
    if frame.color_trc in hdr.TRANSFERS:
        return Colorspace.BT2020
    return Colorspace.ITU709 if frame.width >= 1280 or frame.height > 576 else Colorspace.ITU601


def _turn(frame: av.VideoFrame) -> Transpose | None:
    # `frame.side_data` would tie the frame into a reference cycle, and keep its pixels alive.
    matrix = SideDataContainer(frame).get(Type.DISPLAYMATRIX)  # type: ignore[call-arg]
    if matrix is None:
        return None
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    a, b, c, d = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)  # to the nearest quarter turn
    return _TURNS.get((_sign(a), _sign(b), _sign(c), _sign(d)))


def _sign(number: int) -> int:
    return (number > 0) - (number < 0)


def _deinterlaced(frame: av.VideoFrame) -> av.VideoFrame:
    """Given one frame, yadif rebuilds only the combed parts, so what stands still stays sharp."""
    graph = Graph()
    graph.threads = 1
    source = graph.add_buffer(
        width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1, 25)
    )
    graph.link_nodes(source, graph.add("yadif"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()

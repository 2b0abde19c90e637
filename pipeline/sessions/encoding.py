"""Pictures into video streams, for recording and for export."""

from fractions import Fraction
from typing import Any

import av
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from numpy.typing import NDArray

MILLISECOND = Fraction(1, 1000)
LARGE_PIXELS = 1280 * 720  # larger pictures get cheaper settings and more threads
_BT709 = 1  # FFmpeg's number for the matrix, the primaries and the transfer curve alike


class Encoder:
    """One video stream of a container, in which each picture keeps its own time."""

    def __init__(
        self,
        container: av.container.OutputContainer,
        codec: str,
        pixel_format: str,
        size_wh: tuple[int, int],
        fps: float,
        options: dict[str, str],
    ) -> None:
        stream = container.add_stream(codec, rate=Fraction(fps).limit_denominator(1001), options=options)
        assert isinstance(stream, av.VideoStream)
        context = stream.cctx
        context.width, context.height = size_wh
        context.pix_fmt = pixel_format
        stream.time_base = context.time_base = MILLISECOND
        self._is_color = pixel_format.startswith("yuv")
        if self._is_color:  # players guess the colours of an untagged video from its size
            context.colorspace = context.color_primaries = context.color_trc = _BT709
            context.color_range = ColorRange.MPEG
        self.stream = stream
        self._reformatter = VideoReformatter()

    def encode(self, pixels: NDArray[Any], time_ms: int) -> list[av.Packet]:
        """The packets that are ready after this picture, which is RGB or 16-bit grey."""
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24" if self._is_color else "gray16le")
        if self._is_color:
            picture = self._reformatter.reformat(
                picture,
                format=self.stream.cctx.pix_fmt,
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
        picture.pts, picture.time_base = time_ms, MILLISECOND
        return self.stream.encode(picture)

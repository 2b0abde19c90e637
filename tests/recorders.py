"""Files as recorders and phones write them."""

import io
import struct
from fractions import Fraction

import av
import numpy as np

# Left to count the threads itself, x265 divides by zero under Wine.
QUIET_X265 = {"x265-params": "log-level=none:pools=none:frame-threads=1"}
B_FRAMES = {"g": "12", "bf": "3", "b_strategy": "0"}


def encode(path, pictures, fps=10, codec="libx264", options=B_FRAMES, layout="rgb24", **context):
    """A video of these pictures. `context` sets the encoder's attributes, such as its colours."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=fps, options=options)
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        for name, value in ({"pix_fmt": "yuv420p", "thread_count": 1} | context).items():
            setattr(stream.cctx, name, value)
        for index, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, format=layout)
            if "colorspace" in context:
                frame = frame.reformat(
                    format=stream.cctx.pix_fmt, dst_colorspace="bt2020", dst_color_range="MPEG"
                )
            frame.pts, frame.time_base = index, 1 / Fraction(fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def remux(source, path, restamp=None, tags=None, options=None, degrees=0, tracks=1):
    """The same frames in another file. `restamp(number, pts_s, dts_s)` gives each packet's new times."""
    options = {"movflags": "use_metadata_tags"} if tags and path.suffix != ".mkv" else options
    with av.open(str(source)) as before, av.open(str(path), "w", options=options) as after:
        after.metadata.update(tags or {})
        streams = [after.add_stream_from_template(before.streams.video[0]) for _ in range(tracks)]
        if degrees:
            streams[0].set_display_rotation(degrees)
        for number, packet in enumerate(p for p in before.demux() if p.size):
            times_s = [float(stamp * packet.time_base) for stamp in (packet.pts, packet.dts)]
            for stream in streams:
                copy = av.Packet(bytes(packet))
                copy.pts, copy.dts = (
                    round(1000 * t) for t in (restamp(number, *times_s) if restamp else times_s)
                )
                copy.duration = round(1000 * packet.duration * packet.time_base)
                copy.time_base, copy.stream, copy.is_keyframe = Fraction(1, 1000), stream, packet.is_keyframe
                after.mux(copy)
    return path


def join(path, *parts):
    path.write_bytes(b"".join(part.read_bytes() for part in parts))
    return path


def write_heic(path, rgb, columns=2, quarter_turns=0, exif=b""):
    """A grid of HEVC tiles, as an iPhone writes. It is shown turned anticlockwise."""
    height, width = rgb.shape[:2]
    tiles = [_hevc(np.ascontiguousarray(tile)) for tile in np.hsplit(rgb, columns)]
    items = [(b"grid", struct.pack(">4B2H", 0, 0, 0, columns - 1, width, height))]
    items += [(b"hvc1", picture) for _, picture in tiles]
    properties = [
        _box(b"ispe", struct.pack(">3I", 0, width, height)),
        _box(b"irot", bytes([quarter_turns])),
        _box(b"hvcC", tiles[0][0]),
        _box(b"ispe", struct.pack(">3I", 0, width // columns, height)),
    ]
    numbers = range(2, columns + 2)
    links = struct.pack(">IIH3B", 0, columns + 1, 1, 2, 1, 0x82)
    links += b"".join(struct.pack(">H3B", number, 2, 0x83, 4) for number in numbers)
    references = _box(b"dimg", struct.pack(f">{columns + 2}H", 1, columns, *numbers))
    if exif:
        items.append((b"Exif", struct.pack(">I", 6) + exif))
        references += _box(b"cdsc", struct.pack(">3H", len(items), 1, 1))
    start = _box(b"ftyp", b"heic\0\0\0\0mif1heic")
    at, places, kinds = len(start) + 8, b"", b""
    for number, (kind, content) in enumerate(items, 1):
        places += struct.pack(">3H2I", number, 0, 1, at, len(content))
        kinds += _box(b"infe", struct.pack(">B2xB2H4sx", 2, number > 1, number, 0, kind))
        at += len(content)
    meta = [
        _box(b"hdlr", struct.pack(">8x4s13x", b"pict")),
        _box(b"pitm", struct.pack(">IH", 0, 1)),
        _box(b"iloc", struct.pack(">I2BH", 0, 0x44, 0, len(items)) + places),
        _box(b"iinf", struct.pack(">IH", 0, len(items)) + kinds),
        _box(b"iref", bytes(4) + references),
        _box(b"iprp", _box(b"ipco", b"".join(properties)) + _box(b"ipma", links)),
    ]
    data = _box(b"mdat", b"".join(content for _, content in items))
    path.write_bytes(start + data + _box(b"meta", bytes(4) + b"".join(meta)))
    return path


def _box(kind, content):
    return struct.pack(">I4s", len(content) + 8, kind) + content


def _hevc(rgb):
    """The decoder's configuration and the coded picture, as an MP4 holds them."""
    with av.open(file := io.BytesIO(), "w", "mp4") as container:
        stream = container.add_stream("libx265", options=QUIET_X265)
        stream.cctx.height, stream.cctx.width = rgb.shape[:2]
        stream.cctx.pix_fmt = "yuv420p"
        container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")) + stream.encode(None))
    with av.open(io.BytesIO(file.getvalue())) as container:
        return container.streams.video[0].cctx.extradata, bytes(next(container.demux()))

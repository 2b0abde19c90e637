"""A vocabulary and its file: a zip archive of JSON, plain arrays and ONNX models."""

import hashlib
import io
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from pipeline.analyzers.signs.catalog import locate
from pipeline.analyzers.signs.clip import Stream
from pipeline.analyzers.signs.features import DESCRIPTOR_LENGTH
from pipeline.analyzers.signs.hand_matcher import HandMatcher
from pipeline.analyzers.signs.matcher import Matcher
from pipeline.analyzers.signs.track import ROW, Track
from pipeline.errors import KinesightError
from pipeline.storage import atomic_write

FORMAT_VERSION = 2
MAX_BYTES = 2 << 30
_HEADER = "vocabulary.json"


@dataclass(frozen=True, slots=True, eq=False)
class Take:
    """One taught performance. It is kept, so that signs can be added and takes deleted later."""

    label: str
    name: str
    views: NDArray[np.float16]  # [views, descriptor]; the first is the take as it was; a photo has none
    negatives: NDArray[np.float16]  # [negatives, descriptor]: the same scene, moving without a sign
    track: Track | None = None  # where hands were seen
    keyframes_jpeg: bytes | None = None  # Side by side. Only takes from a file of format 1 have pictures.


class Confusion(msgspec.Struct, frozen=True):
    """So many takes of `label` look as much like `other`, when each is left out in turn."""

    label: str
    other: str
    takes: int

    def __str__(self) -> str:
        takes = "1 take" if self.takes == 1 else f"{self.takes} takes"
        return f"“{self.label}” may be confused with “{self.other}” ({takes})."


@dataclass(frozen=True, slots=True, eq=False)
class Vocabulary:
    labels: tuple[str, ...]
    streams: tuple[Stream, ...]
    matcher: Matcher | None = None  # None until two signs have takes that are not photos.
    takes: tuple[Take, ...] = ()  # Only a taught vocabulary has them.
    confusions: tuple[Confusion, ...] = ()
    network: bytes | None = None  # Only a trained one has it.
    backbone: bytes | None = None  # Only where training changed the shared one.
    path_network: bytes | None = None  # Names gestures from the hands' paths, as they are made.
    needs_hands: bool = False  # Every sign is known to be made by hand, so other movement is never read.

    def hand_matcher(self) -> HandMatcher:
        tracks = [
            (self.labels.index(take.label), take.track) for take in self.takes if take.track is not None
        ]
        return HandMatcher(tracks, len(self.labels))


class _Version(msgspec.Struct):
    format_version: int


class _TakeEntry(msgspec.Struct):
    label: str
    name: str


class _Header(_Version):
    labels: tuple[str, ...]
    streams: tuple[Stream, ...]
    takes: list[_TakeEntry] = []
    confusions: tuple[Confusion, ...] = ()
    needs_hands: bool = False


def save_vocabulary(vocabulary: Vocabulary, path: Path) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    entries = [_TakeEntry(take.label, take.name) for take in vocabulary.takes]
    header = _Header(
        FORMAT_VERSION,
        vocabulary.labels,
        vocabulary.streams,
        entries,
        vocabulary.confusions,
        vocabulary.needs_hands,
    )
    members = {
        _HEADER: msgspec.json.format(msgspec.json.encode(header)),
        "network.onnx": vocabulary.network,
        "backbone.onnx": vocabulary.backbone,
        "paths.onnx": vocabulary.path_network,
    }
    if vocabulary.matcher is not None:
        members["mean.npy"] = _packed(vocabulary.matcher.mean)
        members["weights.npy"] = _packed(vocabulary.matcher.weights)
    for number, take in enumerate(vocabulary.takes):
        members[f"takes/{number}/views.npy"] = _packed(take.views)
        members[f"takes/{number}/hands.npy"] = None if take.track is None else _packed(take.track, ROW)
        members[f"takes/{number}/fidgets.npy"] = _packed(take.negatives)
        members[f"takes/{number}/keyframes.jpg"] = take.keyframes_jpeg
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in members.items():
            if content is not None:
                archive.writestr(zipfile.ZipInfo(name), content)  # Undated: equal content, equal file.


def load_vocabulary(name: str | Path | None) -> Vocabulary:
    """From a file, or by the name of one that is shipped; None is the default one."""
    path = locate(name)
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise KinesightError(f"{path} holds more than 2 GB, the limit for a vocabulary.")
            version = msgspec.json.decode(archive.read(_HEADER), type=_Version).format_version
            if version > FORMAT_VERSION:
                raise KinesightError(f"{path} was written by a newer Kinesight. Upgrade to open it.")
            return _read(archive)
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, EOFError, msgspec.DecodeError) as error:
        raise KinesightError(
            f"{path} is not a vocabulary, or is damaged. `kinesight teach` makes one from clips."
        ) from error


def fingerprint(name: str | Path | None) -> str:
    """Says in a session which vocabulary was used."""
    with locate(name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:12]


def _read(archive: zipfile.ZipFile) -> Vocabulary:
    header = msgspec.json.decode(archive.read(_HEADER), type=_Header)
    length = len(header.streams) * DESCRIPTOR_LENGTH
    present = set(archive.namelist())

    def array(name: str, *shape: int) -> NDArray:
        values = np.load(io.BytesIO(archive.read(name)), allow_pickle=False).reshape(shape)
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds numbers that are not finite")
        return values

    def optional(name: str) -> bytes | None:
        return archive.read(name) if name in present else None

    def track(name: str) -> Track | None:
        rows = np.load(io.BytesIO(archive.read(name)), allow_pickle=False) if name in present else None
        if rows is not None and not (rows.dtype == ROW and rows.ndim == 1 and len(rows)):
            raise ValueError(f"{name} holds no track")
        return rows

    if not {entry.label for entry in header.takes} <= set(header.labels):
        raise ValueError("a take has a label that the vocabulary lacks")
    matcher = None
    if "weights.npy" in present:
        weights = array("weights.npy", length, len(header.labels))
        matcher = Matcher(array("mean.npy", length).astype(np.float32), weights.astype(np.float32))
    takes = tuple(
        Take(
            entry.label,
            entry.name,
            array(f"takes/{number}/views.npy", -1, length),
            array(f"takes/{number}/fidgets.npy", -1, length),
            track(f"takes/{number}/hands.npy"),
            optional(f"takes/{number}/keyframes.jpg"),
        )
        for number, entry in enumerate(header.takes)
    )
    network, backbone, paths = map(optional, ("network.onnx", "backbone.onnx", "paths.onnx"))
    return Vocabulary(
        header.labels,
        header.streams,
        matcher,
        takes,
        header.confusions,
        network,
        backbone,
        paths,
        header.needs_hands,
    )


def _packed(values: NDArray, kind: DTypeLike = np.float16) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, values.astype(kind), allow_pickle=False)
    return buffer.getvalue()

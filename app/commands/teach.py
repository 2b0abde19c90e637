"""`kinesight teach`: a vocabulary from a few clips of each sign."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from pipeline.errors import KinesightError
from pipeline.options import Device

if TYPE_CHECKING:
    from pipeline.analyzers.signs.clip import Stream
    from pipeline.analyzers.signs.examples import Example

Streams = Literal["auto", "color", "depth", "rgbd"]
Clips = Annotated[
    Path,
    typer.Argument(
        metavar="CLIPS", help="A folder of clips or photos for each sign, or a session with labelled spans."
    ),
]
Output = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The vocabulary to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]
Mirrored = Annotated[bool, typer.Option("--mirrored", help="The clips were recorded as in a mirror.")]

_NAMED_SKIPS = 3


def teach(
    clips: Clips,
    output: Output,
    add: Annotated[bool, typer.Option("--add", help="Add the clips to what FILE was taught before.")] = False,
    force: Force = False,
    streams: Annotated[
        Streams, typer.Option(help="What to learn from; auto is all that the clips have.")
    ] = "auto",
    mirrored: Mirrored = False,
    device: Annotated[Device, typer.Option(help="Where the backbone runs.")] = "auto",
) -> None:
    """Learn signs from a few clips or photos of each, in seconds."""
    from app.console import progress_bar, say
    from pipeline.analyzers.signs.examples import check_labels
    from pipeline.analyzers.signs.lesson import Lesson
    from pipeline.analyzers.signs.teach import check_take_count

    examples = gather_examples(clips, mirrored, photos=True)
    if add:
        lesson = Lesson.resume(output, device)
    else:
        check_output(output, force, "Use --add to extend it, or --force to replace it.")
        lesson = Lesson.begin(output, choose_streams(examples, streams), device)
    check_labels({*lesson.vocabulary.labels, *(example.label for example in examples)}, clips)
    check_take_count(len(lesson.vocabulary.takes) + len(examples))
    with progress_bar() as progress:
        handless = lesson.add(
            (each.label, each.load()) for each in progress.track(examples, description="Reading clips")
        )
    vocabulary = lesson.vocabulary
    sizes = Counter(take.label for take in vocabulary.takes)
    say("info", f"Wrote {output}: " + ", ".join(f"{label} ({sizes[label]})" for label in vocabulary.labels))
    if photos := [take.name for take in handless if not len(take.views)]:
        say("warning", f"left out, since no raised hand was found in them: {_some(photos)}.")
    if unseen := sorted(
        {t.label for t in handless} - {t.label for t in vocabulary.takes if t.track is not None}
    ):
        say(
            "warning",
            f"no raised hand was found in {_some(unseen)}.\n"
            "Live, movement without one is read only while nobody is in view.",
        )
    for confusion in vocabulary.confusions:
        say("warning", str(confusion))


def gather_examples(clips: Path, mirrored: bool, photos: bool = False) -> "list[Example]":
    from app.console import say
    from pipeline.analyzers.signs.examples import find_examples, unmirrored

    skipped: list[Path] = []
    examples = find_examples(clips, skipped.append, photos)
    if skipped:
        say(
            "info",
            f"Left out, since they are not clips: {_some([str(p.relative_to(clips)) for p in skipped])}.",
        )
    return [unmirrored(example) for example in examples] if mirrored else examples


def choose_streams(examples: "list[Example]", choice: Streams) -> "tuple[Stream, ...]":
    if choice == "auto":
        return tuple(examples[0].load().streams)
    return ("color", "depth") if choice == "rgbd" else (choice,)


def check_output(output: Path, force: bool, remedy: str = "Use --force to replace it.") -> None:
    """Find out now, and not after the work, that the file cannot be written."""
    from pipeline.storage import try_writing

    if output.is_dir():
        raise KinesightError(f"{output} is a folder. Give --output a file name, such as my.signs.")
    if output.exists() and not force:
        raise KinesightError(f"{output} exists. {remedy}")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        try_writing(output.parent)
    except OSError as error:
        raise KinesightError(f"{output} cannot be written: {error.strerror}.") from error


def _some(names: list[str]) -> str:
    more = f" and {len(names) - _NAMED_SKIPS} more" if len(names) > _NAMED_SKIPS else ""
    return ", ".join(names[:_NAMED_SKIPS]) + more

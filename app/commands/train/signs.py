"""`kinesight train signs` and `kinesight train fusion`."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import typer

from app.commands.teach import Clips, Force, Mirrored, Output, check_output, choose_streams, gather_examples
from pipeline.options import Device


def _command(name: str, kind: Literal["gru", "fusion"], about: str) -> Callable[..., None]:
    def command(
        clips: Clips,
        output: Output,
        validation: Annotated[
            Path | None, typer.Option(metavar="CLIPS", help="Other people's clips, in place of 15% of CLIPS.")
        ] = None,
        epochs: Annotated[int, typer.Option(min=1, help="Of stage one, with the backbone frozen.")] = 20,
        tune_epochs: Annotated[int, typer.Option(min=0, help="Of stage two, with all weights.")] = 60,
        either_hand: Annotated[
            bool, typer.Option("--either-hand", help="Also learn each sign made with the other hand.")
        ] = False,
        mirrored: Mirrored = False,
        force: Force = False,
        runs: Annotated[Path, typer.Option(metavar="DIR", help="For checkpoints.")] = Path("runs/signs"),
        seed: Annotated[int, typer.Option(min=0)] = 0,
        device: Device = "auto",
    ) -> None:
        from pipeline.analyzers.signs.examples import check_labels

        examples = gather_examples(clips, mirrored)
        check_labels({example.label for example in examples}, clips)
        check_output(output, force)
        held = gather_examples(validation, mirrored) if validation else []
        streams = choose_streams(examples, "auto")

        from app.console import say
        from pipeline.analyzers.signs.vocabulary import save_vocabulary
        from training.signs.bank import Variety
        from training.signs.train import Recipe, train

        streams = streams if kind == "fusion" else streams[:1]
        say("info", f"Training on the {' and '.join(streams)} of {len(examples)} clips.")
        recipe = Recipe(kind, streams, epochs, tune_epochs, Variety(either_hand=either_hand), seed)
        save_vocabulary(train(examples, recipe, runs, held, lambda text: say("info", text), device), output)
        say("info", f"Wrote {output}. Use it with: --models signs --signs {output}")

    command.__name__, command.__doc__ = name, about
    return command


signs = _command("signs", "gru", "Train the keyframe GRU on a large set of clips.")
fusion = _command(
    "fusion", "fusion", "Train the attention LSTM on clips with colour and depth, or with one of them."
)

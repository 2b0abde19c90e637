import cv2
import pytest

from pipeline.analyzers.signs.clip import read_clip
from pipeline.analyzers.signs.examples import find_examples
from pipeline.errors import KinesightError
from tests.signs_media import drawn_frames, write_sign


def test_videos_frame_folders_and_depth_pairs_are_clips_and_strays_are_not(tmp_path):
    write_sign(tmp_path / "up" / "1.MP4", "up", depth=True)
    (tmp_path / "up" / "2").mkdir()
    for frame in drawn_frames("up"):
        cv2.imwrite(str(tmp_path / "up" / "2" / f"{frame.index}.png"), frame.depth_mm)
    (tmp_path / "__MACOSX").mkdir()
    for stray in ("up/._1.MP4", "up/Thumbs.db", "up/cover.jpg", "index.csv", ".DS_Store"):
        (tmp_path / stray).write_text("x")
    skipped = []
    examples = find_examples(tmp_path, skipped.append)
    found = [(each.label, each.name, list(each.load().streams)) for each in examples]
    assert found == [("up", "1.MP4", ["color", "depth"]), ("up", "2", ["depth"])]
    assert [path.name for path in skipped] == ["cover.jpg", "Thumbs.db"]


def test_an_empty_sign_a_flat_folder_and_a_missing_one_are_named(tmp_path):
    write_sign(tmp_path / "up" / "1.mp4", "up")
    (tmp_path / "down").mkdir()
    for folder, message in (
        ("", "down holds no clips"),
        ("up", "holds no folders"),
        ("no", "does not exist"),
    ):
        with pytest.raises(KinesightError, match=message):
            find_examples(tmp_path / folder)


def test_photos_are_takes_only_where_a_sign_has_no_clips(tmp_path):
    write_sign(tmp_path / "up" / "1.mp4", "up")
    (tmp_path / "pose").mkdir()
    for name in ("up/cover.jpg", "pose/a.JPG", "pose/b.png"):
        cv2.imwrite(str(tmp_path / name), drawn_frames("up")[0].color_rgb)
    found = [(each.name, each.load().is_photo) for each in find_examples(tmp_path, photos=True)]
    assert found == [("a.JPG", True), ("b.png", True), ("1.mp4", False)]


def test_a_long_video_is_no_clip(tmp_path):
    with pytest.raises(KinesightError, match="longer than 20 s"):
        read_clip(write_sign(tmp_path / "long.mp4", "up", fps=1, frames=30))

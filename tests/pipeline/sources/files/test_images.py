import cv2
import numpy as np
import pytest
from PIL import Image

from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import Damaged, SourceError
from pipeline.sources.files.images import ImageSource, read_image
from pipeline.sources.files.stills import orientation
from tests.media import numbered_picture, picture_number
from tests.pipeline.sources.contract import SourceContract
from tests.pipeline.sources.files.test_video import read_all
from tests.recorders import write_heic


def save(path, number, size_wh=(160, 120), **settings):
    Image.fromarray(numbered_picture(number, size_wh)).save(path, **settings)
    return path


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "照片 été"
    made.mkdir()
    for number in range(12):
        save(made / f"{'Shot' if number % 2 else 'shot'}{number}.{'PNG' if number % 3 else 'jpg'}", number)
    for stray in ("._shot1.jpg", ".DS_Store", "Thumbs.db", "notes.txt"):
        (made / stray).write_bytes(b"stray")
    return made


class TestFolder(SourceContract):
    @pytest.fixture
    def source(self, folder):
        return ImageSource(folder)


class TestImage(SourceContract):
    @pytest.fixture
    def source(self, tmp_path):
        return ImageSource(save(tmp_path / "één.jpg", 5))


def test_a_folder_plays_in_natural_order_without_its_stray_files(folder):
    with open_source(folder, Options(fps=10)) as source:
        frames = list(source)
    assert [picture_number(frame.color_rgb) for frame in frames] == list(range(12))
    assert (frames[10].file, frames[10].time_s) == ("shot10.PNG", 1.0)


def test_without_a_rate_the_images_are_unrelated_photos(folder):
    assert open_source(folder).info.photos
    assert not open_source(folder, Options(fps=30)).info.photos


def test_each_image_keeps_its_own_size(tmp_path):
    save(tmp_path / "1.png", 1, (160, 120))
    save(tmp_path / "2.png", 2, (91, 200))
    assert [frame.size_wh for frame in open_source(tmp_path)] == [(160, 120), (91, 200)]


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown turned clockwise
    frame = open_source(save(tmp_path / "phone.jpg", 77, exif=exif)).read()
    assert frame.size_wh == (120, 160)
    assert picture_number(np.rot90(frame.color_rgb)) == 77


@pytest.mark.parametrize("mode", ["L", "RGBA", "P"])
def test_grey_transparent_and_paletted_images_come_as_rgb(tmp_path, mode):
    Image.fromarray(numbered_picture(9)).convert(mode).save(tmp_path / "a.png")
    assert picture_number(open_source(tmp_path / "a.png").read().color_rgb) == 9


def test_a_broken_image_is_named_and_the_rest_still_play(tmp_path):
    save(tmp_path / "1.png", 1)
    (tmp_path / "2.png").write_bytes(b"not a picture")
    save(tmp_path / "3.png", 3)
    source = open_source(tmp_path)
    source.read()
    with pytest.raises(Damaged, match=r"2\.png"):
        source.read()
    assert source.read().file == "3.png"


def test_an_empty_folder_and_an_oversized_image_are_refused(tmp_path):
    with pytest.raises(SourceError, match="holds no images"):
        open_source(tmp_path)
    cv2.imwrite(str(tmp_path / "wide.png"), np.zeros((2, 9000), np.uint8))
    with pytest.raises(SourceError, match="8192"):
        open_source(tmp_path / "wide.png")


@pytest.mark.parametrize(("name", "columns"), [("IMG_1.HEIC", 2), ("a.heif", 5), ("renamed.jpg", 2)])
def test_a_heic_is_read_with_all_its_tiles(tmp_path, name, columns):
    write_heic(tmp_path / name, numbered_picture(777, (320, 120)), columns)
    for path in (tmp_path / name, tmp_path):
        (frame,) = open_source(path)
        assert (frame.size_wh, picture_number(frame.color_rgb)) == ((320, 120), 777)


@pytest.mark.parametrize("suffix", ["heic", "avif"])
def test_heic_and_avif_are_turned_once(tmp_path, monkeypatch, suffix):
    monkeypatch.delattr(cv2, "imdecode")  # the Windows and macOS wheels read neither
    path, exif = tmp_path / f"a.{suffix}", Image.Exif()
    exif[0x0112] = 6
    if suffix == "heic":
        write_heic(path, numbered_picture(77), quarter_turns=3, exif=exif.tobytes())
    else:
        save(path, 77, exif=exif)
    assert picture_number(np.rot90(open_source(path).read().color_rgb)) == 77
    as_sensed = read_image(path, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)
    assert (orientation(path), picture_number(as_sensed)) == (6, 77)


@pytest.mark.parametrize("name", ["a.heic", "a.avif", "a.jpg"])
def test_an_image_that_is_cut_short_is_refused(tmp_path, name):
    path = write_heic(tmp_path / name, numbered_picture(7)) if "heic" in name else save(tmp_path / name, 7)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(SourceError, match=f"{name} is not an image that can be read"):
        open_source(path)


@pytest.mark.parametrize("name", ["a.tif", "a.webp", "a.png", "a.avif"])
def test_a_file_of_several_pictures_gives_them_all_or_says_that_it_does_not(tmp_path, name):
    more = [Image.fromarray(numbered_picture(number)) for number in (2, 3)]
    path = save(tmp_path / name, 1, save_all=True, append_images=more)
    assert [picture_number(frame.color_rgb) for frame in open_source(path)] == [1, 2, 3]
    frames, reports = read_all(open_source(tmp_path))
    assert len(frames) == 1 and f"first of the 3 pictures in {name}" in reports[0]


def test_what_a_folder_holds_besides_images_is_named(folder):
    assert open_source(folder).info.warnings == ("Only the images in 照片 été are read, not notes.txt.",)
    (folder / "day 2").mkdir()
    for name in ("IMG_1.MOV", "IMG_2.DNG"):
        (folder / name).write_bytes(b"other")
    assert "not day 2, IMG_1.MOV, IMG_2.DNG and 1 more." in open_source(folder).info.warnings[0]

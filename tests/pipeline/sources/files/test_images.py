import cv2
import numpy as np
import pytest
from PIL import Image

from pipeline.opening import open_source
from pipeline.options import Options
from pipeline.sources.base import Damaged, SourceError
from pipeline.sources.files.images import ImageSource
from tests.media import numbered_picture, picture_number
from tests.pipeline.sources.contract import SourceContract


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

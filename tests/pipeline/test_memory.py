import hashlib
import os
import shutil

import cv2
import pytest

from calibration.model import Calibration
from calibration.road import rectangle, road_from_positions
from pipeline import calibration_files as files
from pipeline.memory import content_key
from pipeline.opening import open_source
from pipeline.traffic.remembered import recall_site, remember_site
from pipeline.traffic.site import CountLine, Site
from tests.media import numbered_picture, write_video

LINES = (CountLine((0, 60, 160, 60), "0"),)
CORNERS = [(20, 110), (140, 110), (100, 40), (60, 40)]
ROAD = Calibration(road=road_from_positions(CORNERS, rectangle(6, 8), (160, 120), None))


def video(folder, take):
    return write_video(folder / "MOV0001.mp4", frames=2 + take)


def images(folder, take):
    (folder / "DCIM").mkdir(exist_ok=True)
    for index in range(2):
        cv2.imwrite(str(folder / "DCIM" / f"{index}.png"), numbered_picture(10 * take + index))
    return folder / "DCIM"


def info_of(path):
    with open_source(path) as source:
        return source.info


def remember(path):
    info = info_of(path)
    remember_site(info, Site(size_wh=info.size_wh, lines=LINES))
    files.remember(info.key, ROAD)


def remember_as_released(path, user_folders):
    """Version 0.1 named its files by the hash of the path."""
    remember(path)
    name = hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]
    return [file.replace(file.with_stem(name)) for file in list(user_folders.rglob("*.json"))]


def remembered(path):
    info = info_of(path)
    return recall_site(info).lines, info.calibration


@pytest.mark.parametrize("film", [video, images])
def test_other_footage_under_the_same_name_gets_nothing_and_a_copy_gets_all(tmp_path, film):
    (card := tmp_path / "card").mkdir()
    remember(path := film(card, 0))
    copy = shutil.copytree(card, tmp_path / "backup") / path.name
    assert remembered(film(card, 1)) == ((), None)
    assert remembered(copy.rename(copy.with_stem("monday"))) == (LINES, ROAD)


def test_a_folder_keeps_its_lines_as_it_grows(tmp_path):
    remember(folder := images(tmp_path, 0))
    cv2.imwrite(str(folder / "2.png"), numbered_picture(2))
    assert remembered(folder) == (LINES, ROAD)


@pytest.mark.parametrize("at", [0, 1_400_000, 2_999_999])
def test_large_files_of_one_size_differ_by_their_start_middle_or_end(tmp_path, at):
    (tmp_path / "a").write_bytes(content := bytearray(3_000_000))
    content[at] = 1
    (tmp_path / "b").write_bytes(content)
    assert content_key(tmp_path / "a") != content_key(tmp_path / "b")


@pytest.mark.parametrize("film", [video, images])
def test_what_was_remembered_by_path_is_kept_for_that_footage_alone(tmp_path, user_folders, film):
    remember_as_released(path := film(tmp_path, 0), user_folders)
    assert remembered(path) == (LINES, ROAD)
    assert remembered(film(tmp_path, 1)) == ((), None)


def test_footage_newer_than_what_was_remembered_by_path_does_not_get_it(tmp_path, user_folders):
    for file in remember_as_released(video(tmp_path, 0), user_folders):
        os.utime(file, (1e9, 1e9))
    info = info_of(video(tmp_path, 1))
    assert (recall_site(info).lines, info.calibration) == ((), None)
    (aside,) = user_folders.rglob("calibrations/*.by-name")
    assert str(aside) in info.warnings[0] and files.load(aside) == ROAD

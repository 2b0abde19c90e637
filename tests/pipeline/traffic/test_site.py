import json

import pytest

from pipeline.errors import KinesightError
from pipeline.memory import remembered_file
from pipeline.sources.base import SourceInfo
from pipeline.traffic.remembered import recall_site, remember_site
from pipeline.traffic.site import CountLine, Site, Zone, load_site, save_site

WEBCAM = SourceInfo("a", "webcam:0", (320, 240), 30)
SITE = Site(
    size_wh=(320, 240), lines=(CountLine.parse("a=b=0,100,200,100"),), zones=(Zone.parse("0,0 9,0 9,9"),)
)


def test_a_site_file_comes_back_as_it_was(tmp_path):
    save_site(SITE, tmp_path / "site.json")
    assert load_site(tmp_path / "site.json") == SITE
    assert [shape.title for shape in SITE.shapes] == ["a=b", "Zone 0"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": 2}, "later release"),
        ({"lines": [{"xyxy": [1, 1, 1, 1]}]}, "same point"),
        ({"lines": [{"xyxy": [0, n, 9, n], "name": "A"} for n in (1, 2)]}, "used twice"),
        ({"zones": [{"xy": [[0, 0], [1, 1], [2, 2]]}]}, "on one line"),
    ],
)
def test_a_bad_site_file_is_named_with_its_fault(tmp_path, fields, cause):
    (tmp_path / "site.json").write_text(json.dumps({"size_wh": [9, 9], **fields}))
    with pytest.raises(KinesightError, match=f"site.json.*{cause}"):
        load_site(tmp_path / "site.json")


def test_added_lines_move_their_namesakes_and_repeat_nothing():
    site = SITE.adding([CountLine.parse(text) for text in ("a=b=0,50,200,50", "0,9,9,9")])
    assert [(line.name, line.xyxy[1]) for line in site.lines] == [("a=b", 50), ("0", 9)]
    assert site.adding([CountLine.parse("0,9,9,9")]) == site


def test_a_site_is_remembered_for_one_source_at_any_resolution():
    remember_site(WEBCAM, SITE)
    larger = recall_site(SourceInfo("a", "webcam:0", (640, 480), 30))
    assert (larger.lines[0].xyxy, larger.zones[0].xy[2]) == ((0, 200, 400, 200), (18, 18))
    assert not recall_site(SourceInfo("b", "webcam:1", (320, 240), 30)).shapes


def test_lines_that_the_first_release_remembered_are_recalled_and_damaged_ones_named():
    file = remembered_file("lines", WEBCAM.key)
    file.parent.mkdir(parents=True)
    file.write_text('{"version": 1, "size_wh": [320, 240], "lines": [[0, 100, 200, 100]]}')
    assert recall_site(WEBCAM).lines == (CountLine((0, 100, 200, 100), "0"),)
    file.write_text("{")
    with pytest.raises(KinesightError, match=file.name):
        recall_site(WEBCAM)

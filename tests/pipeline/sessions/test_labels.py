import shutil

import pytest

from pipeline.sessions.format import SessionError
from pipeline.sessions.labels import Label, LabelBook, labelled_spans, labels_at, read_labels, span_frames
from tests.pipeline.sessions.scripted import numbers

WAVE, NOTE, OPEN = Label("挥手", 0.2, 0.4), Label("note", 0.1, 0.1), Label("open", 0.5, None)


def test_each_edit_undo_and_redo_is_on_disk_at_once(tmp_path):
    book, renamed = LabelBook(tmp_path), Label("wave", 0.2, 0.3)
    states = [[], [WAVE], [NOTE, WAVE], [NOTE, renamed], [renamed]]
    for (old, new), state in zip(
        [(None, WAVE), (None, NOTE), (WAVE, renamed), (NOTE, None)], states[1:], strict=True
    ):
        book.change(old, new)
        assert read_labels(tmp_path) == book.labels == state
    for state in reversed(states[:-1]):
        book.undo()
        assert read_labels(tmp_path) == state
    assert not book.can_undo
    for state in states[1:]:
        book.redo()
        assert read_labels(tmp_path) == state
    assert [path.name for path in tmp_path.iterdir()] == ["labels.json"]


def test_names_that_look_the_same_are_the_same(tmp_path):
    content = '{"version": 1, "labels": [{"label": " cafe\\u0301\\n noir", "start": 1, "end": 2}]}'
    (tmp_path / "labels.json").write_text(content, encoding="utf-8-sig")
    assert [label.label for label in read_labels(tmp_path)] == ["caf\u00e9 noir"]


def test_two_windows_keep_each_others_labels(tmp_path):
    one, other = LabelBook(tmp_path), LabelBook(tmp_path)
    one.change(None, WAVE)
    other.change(None, NOTE)
    one.undo()
    assert read_labels(tmp_path) == [NOTE]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"version": 1, "labels": [{"lab', "labels.json is damaged"),
        ('{"version": 1, "labels": [{"label": "a", "start": 2, "end": 1}]}', "cannot end before"),
        ('{"version": 9, "labels": {}}', "format version 9"),
    ],
)
def test_a_file_that_cannot_be_read_is_never_written_over(tmp_path, content, cause):
    book = LabelBook(tmp_path)
    (tmp_path / "labels.json").write_text(content)
    with pytest.raises(SessionError, match=cause):
        book.change(None, WAVE)
    assert (tmp_path / "labels.json").read_text() == content and not book.can_undo


def test_spans_give_their_frames_for_teaching(folder):
    book = LabelBook(folder)
    for label in (WAVE, NOTE, OPEN):
        book.change(None, label)
    assert labelled_spans(folder) == [WAVE]
    assert numbers(span_frames(folder, WAVE)) == [6, 7, 8, 9, 10, 11, 12]
    assert list(span_frames(folder, Label("after the end", 5, 6))) == []


@pytest.mark.parametrize(
    ("time_s", "shown"), [(0, []), (0.3, [NOTE, WAVE]), (0.6, [NOTE, OPEN]), (9, [OPEN])]
)
def test_a_moment_shows_for_a_second_and_an_open_span_to_the_end(time_s, shown):
    assert labels_at([NOTE, WAVE, OPEN], time_s) == shown


def test_labels_follow_a_renamed_folder_and_never_remake_one_that_has_gone(folder):
    book, label = LabelBook(folder), Label("wave", 0.2, 0.3)
    renamed = folder.rename(folder.with_name("monday"))
    book.change(None, label)
    assert (folder.exists(), read_labels(renamed)) == (False, [label])
    shutil.rmtree(renamed)
    with pytest.raises(SessionError, match="moved or deleted"):
        book.change(label, None)
    assert list(folder.parent.iterdir()) == []

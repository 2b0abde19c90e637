"""A traffic study as a workbook. Each camera has its own sheets."""

import io
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

import xlsxwriter

from pipeline.text import clock
from pipeline.traffic.counts import Counts, Crossing, clip_at
from pipeline.traffic.crossings import DIRECTIONS, Direction
from pipeline.traffic.pictures import mark_of, site_picture
from pipeline.traffic.review import doubt
from pipeline.traffic.sheets import Book, Sheet
from pipeline.traffic.site import CountLine
from pipeline.traffic.spans import length_s
from pipeline.traffic.tables import (
    ALL_TIME,
    Cell,
    Format,
    Interval,
    Report,
    corrected,
    has_speeds,
    intervals,
    movement_matrix,
    occupancies,
    peak_hour,
    when,
)

_COLORS = ("#3b7dd8", "#e8b10a", "#d6569a", "#ee7f2d", "#3aa655", "#8e6bd1", "#6b7785")
_SHOWN_GAP_S = 86_400  # a gap up to this long has its empty rows, so that charts keep to scale
_PICTURE_PX, _CHART_WH, _ROW_PX = 640, (520, 300), 20
_SPEED_BIN = 5


def write_workbook(path: Path, reports: Sequence[Report], form: Format) -> None:
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as workbook:
        book = Book(workbook)
        for number, report in enumerate(reports, 1):
            _Sheets(book, report, form, f" {number}" if len(reports) > 1 else "").write()
    path.write_bytes(content.getvalue())


class _Sheets:
    def __init__(self, book: Book, report: Report, form: Format, suffix: str) -> None:
        self._book, self._report, self._form, self._suffix = book, report, form, suffix
        self._counts = counts = report.counts
        self._site = counts.camera.site
        self._intervals = intervals(counts, form.interval_s, _SHOWN_GAP_S)
        self._ways: list[tuple[CountLine, Direction]] = list(product(self._site.lines, DIRECTIONS))
        self._classes = [label.capitalize() for label in counts.classes]
        self._time = "" if counts.camera.started_at else " (s)"

    def write(self) -> None:
        self._summary(self._sheet("Summary", "Traffic study"))
        if self._site.lines:
            charts = self._sheet("Charts", "Flow")
            self._by_interval(self._sheet("Counts", "Counts"), charts)
        if len(self._site.lines) > 1:
            self._movements(self._sheet("Movements", "Turning movements"))
        if self._site.zones:
            self._zones(self._sheet("Zones", "Zones"))
            self._visits(self._sheet("Stays", "Every stay in a zone"))
        if self._site.lines and has_speeds(self._counts):
            self._speeds(self._sheet("Speeds", f"Speeds in {self._form.unit}"))
        if self._site.lines:
            self._crossings(self._sheet("Crossings", "Every crossing"))

    def _sheet(self, name: str, title: str) -> Sheet:
        return Sheet(self._book, name + self._suffix, f"{title}: {self._counts.camera.name}")

    def _of(self, line: CountLine, way: Direction, span: tuple[float, float] = ALL_TIME) -> list[Crossing]:
        return [c for c in self._counts.between(*span) if c.line is line and c.direction == way]

    def _by_class(self, crossings: Sequence[Crossing]) -> list[Cell]:
        tally = Counter(crossing.user.label for crossing in crossings)
        return [*(tally[label] for label in self._counts.classes), len(crossings)]

    def _span(self, interval: Interval) -> list[Cell]:
        return [when(self._counts, interval.start_s), when(self._counts, interval.end_s)]

    def _summary(self, sheet: Sheet) -> None:
        counts, timed = self._counts, has_speeds(self._counts)
        if counts.seen:
            start_s, end_s = counts.seen[0][0], counts.seen[-1][1]
            ends = (when(counts, round(t)) for t in (start_s, end_s))
            span = " to ".join(
                f"{t:%Y-%m-%d %H:%M:%S}" if isinstance(t, datetime) else clock(t) for t in ends
            )
            zone = f" (UTC{at:%z})" if (at := counts.camera.started_at) else ""
            watched = f"{clock(length_s(counts.watched) + 0.5)} of {clock(end_s - start_s + 0.5)}"
            sheet.note(f"{span}{zone}. Watched: {watched}.")
        made = Counter(user.correction.partition(" ")[0] for user in counts.users if user.correction)
        sheet.note(
            f"Corrected in review: {made['was']} reclassified, {made['deleted']} deleted, "
            f"{made['added']} added."
        )
        if incomplete := sum(not interval.complete for interval in self._intervals):
            sheet.note(f"Incomplete intervals: {incomplete} of {len(self._intervals)}.", warning=True)
        for warning in counts.warnings:
            sheet.note(warning, warning=True)
        if self._ways:
            sheet.heading("Totals")
            speeds = [f"Mean {self._form.unit}", "85th pct."] if timed else []
            sheet.table(
                ["Line", "Direction", *self._classes, "Total", *speeds],
                (
                    [
                        line.title,
                        line.way(way),
                        *self._by_class(own),
                        *self._form.speeds(own)[1 : 1 + len(speeds)],
                    ]
                    for line, way in self._ways
                    for own in [self._of(line, way)]
                ),
            )
            self._peaks(sheet)
        sheet.heading("Site")
        sheet.note("Each arrow points in its line's first direction.")
        if keys := [
            f"{m} is {s.title}" for s in self._site.shapes if (m := mark_of(s, self._site)) != s.title
        ]:
            sheet.note("; ".join(keys))
        picture, (width, height) = site_picture(self._report.picture, self._site)
        scale = _PICTURE_PX / max(width, height)
        placing = {"image_data": io.BytesIO(picture), "x_scale": scale, "y_scale": scale, "y_offset": 4}
        sheet.worksheet.insert_image(sheet.row, 0, "site.jpg", placing | {"description": "The site"})
        sheet.worksheet.set_portrait()

    def _peaks(self, sheet: Sheet) -> None:
        sheet.heading("Peak hour")
        places = [*((line.title, line) for line in self._site.lines), ("All lines", None)]
        peaks = [(title, peak) for title, line in places if (peak := peak_hour(self._counts, line))]
        if peaks:
            sheet.table(
                ["Line", f"From{self._time}", "Count", "PHF"],
                ([title, when(self._counts, p.start_s), p.total, round(p.factor, 2)] for title, p in peaks),
            )
        else:
            sheet.note("None: it takes four complete quarters of an hour in a row.")

    def _by_interval(self, sheet: Sheet, charts: Sheet) -> None:
        amended = corrected(self._counts)

        def rows() -> Iterator[list[Cell]]:
            for (line, way), interval in product(self._ways, self._intervals):
                start_s, end_s = interval.start_s, interval.end_s
                own = self._of(line, way, (start_s, end_s))
                cells = (
                    self._by_class(own) if own or interval.watched_s else [None] * (len(self._classes) + 1)
                )
                made = sum(
                    c.line is line and c.direction == way and start_s <= c.time_s < end_s for c in amended
                )
                lack = "" if interval.complete else "incomplete" if interval.watched_s else "not watched"
                note = ", ".join(filter(None, (lack, f"{made} corrected" if made else "")))
                yield [
                    line.title,
                    line.way(way),
                    *self._span(interval),
                    *cells,
                    round(interval.watched_s),
                    note,
                ]

        times = f"Start{self._time}", f"End{self._time}"
        header = ["Line", "Direction", *times, *self._classes, "Total", "Watched (s)", "Note"]
        filled, length = sheet.table(header, rows(), flagged=True), len(self._intervals)
        sheet.as_list(filled, len(header))
        minutes = self._form.interval_s / 60
        charts.note(
            f"Crossings in each {f'{minutes:g} min' if minutes >= 1 else f'{self._form.interval_s} s'}."
        )
        if not all(interval.complete for interval in self._intervals):
            charts.note(f"Some intervals are incomplete: see the sheet {sheet.name}.", warning=True)
        for index, (line, way) in enumerate(self._ways if length else ()):
            own = filled[index * length : (index + 1) * length]
            chart = self._chart(
                f"{line.title}, {line.way(way)}", "stacked", self._axis(), self._counts.total(line, way)
            )
            for column in range(4, 4 + len(self._classes)):
                chart.add_series(
                    {
                        "name": [sheet.name, filled.start - 1, column],
                        "categories": sheet.cells(own, 2),
                        "values": sheet.cells(own, column),
                        "fill": {"color": _COLORS[(column - 4) % len(_COLORS)]},
                        "gap": 40,
                    }
                )
            top = charts.row + 1 + index // 2 * (_CHART_WH[1] // _ROW_PX + 1)
            charts.worksheet.insert_chart(top, 0, chart, {"x_offset": index % 2 * (_CHART_WH[0] + 16)})
        rows_a_page = 2 * (_CHART_WH[1] // _ROW_PX + 1)
        charts.worksheet.set_h_pagebreaks(
            [charts.row + rows_a_page * n for n in range(1, (len(self._ways) + 3) // 4)]
        )

    def _axis(self) -> dict[str, Any]:
        if self._counts.camera.started_at is None:
            return {"name": "Seconds from the start", "name_font": {"bold": False, "size": 9}}
        days = self._intervals[-1].start_s - self._intervals[0].start_s > 86_400
        form = "mm-dd hh:mm" if days else "hh:mm:ss" if self._form.interval_s % 60 else "hh:mm"
        return {"num_format": form, "text_axis": True}

    def _chart(self, title: str, subtype: str | None, x_axis: dict[str, Any], most: int) -> Any:
        chart = self._book.workbook.add_chart({"type": "column", "subtype": subtype})
        # XlsxWriter reads a title such as Sheet!A1 as a formula, unless something comes before it.
        chart.set_title({"name": "\u200b" + title.replace("!", "!\u200b"), "name_font": {"size": 12}})
        chart.set_size({"width": _CHART_WH[0], "height": _CHART_WH[1]})
        chart.set_legend({"position": "bottom"} if subtype else {"none": True})
        chart.set_x_axis(x_axis)
        chart.set_y_axis(
            {
                "min": 0,
                "major_unit": 1 if most < 10 else None,
                "major_gridlines": {"visible": True, "line": {"color": "#e1e5ea"}},
            }
        )
        return chart

    def _movements(self, sheet: Sheet) -> None:
        counts, lines = self._counts, self._site.lines
        once = sum(len(user.crossings) == 1 and not user.deleted for user in counts.users)
        sheet.note(
            f"From the first line that a vehicle crossed to the last. Not here, as they crossed once: {once}."
        )
        sheet.table(
            ["From \\ to", *(line.title for line in lines), "Total"],
            ([line.title, *row, sum(row)] for line, row in zip(lines, movement_matrix(counts), strict=True)),
        )
        sheet.heading("By interval and class")

        def rows() -> Iterator[list[Cell]]:
            ends = {first: last.line for first, last in counts.movements}
            for interval in self._intervals:
                ways: dict[tuple[int, int], list[Crossing]] = {}
                for first in filter(ends.__contains__, counts.between(interval.start_s, interval.end_s)):
                    ways.setdefault((lines.index(first.line), lines.index(ends[first])), []).append(first)
                for (came, went), own in sorted(ways.items()):
                    made = sum(bool(crossing.user.correction) for crossing in own)
                    notes = "" if interval.complete else "incomplete", f"{made} corrected" if made else ""
                    titles, note = (lines[came].title, lines[went].title), ", ".join(filter(None, notes))
                    yield [*titles, *self._span(interval), *self._by_class(own), note]

        times = f"Start{self._time}", f"End{self._time}"
        sheet.table(["From", "To", *times, *self._classes, "Total", "Note"], rows(), flagged=True)

    def _zones(self, sheet: Sheet) -> None:
        def figures(spans: Sequence[tuple[float, float]]) -> Iterator[tuple[str, int, list[Cell]]]:
            for zone in self._site.zones:
                for index, o in enumerate(occupancies(self._counts, zone, spans)):
                    share = None if o.share_occupied is None else round(100 * o.share_occupied, 1)
                    yield (
                        zone.title,
                        index,
                        [o.entries, o.mean_stay_s, o.longest_stay_s, o.mean_inside, o.most_inside, share],
                    )

        header = [
            "Entries",
            "Mean stay (s)",
            "Longest stay (s)",
            "Mean inside",
            "Most inside",
            "Occupied (%)",
        ]
        sheet.table(["Zone", *header], ([title, *cells] for title, _, cells in figures([ALL_TIME])))
        sheet.heading("By interval")
        spans = self._intervals
        sheet.table(
            ["Zone", *header, f"Start{self._time}", f"End{self._time}", "Note"],
            (
                [title, *cells, *self._span(spans[index]), "" if spans[index].complete else "incomplete"]
                for title, index, cells in figures([(span.start_s, span.end_s) for span in spans])
            ),
            flagged=True,
        )

    def _visits(self, sheet: Sheet) -> None:
        header = [f"Entered{self._time}", "Zone", "Class", "Vehicle", "Stay (s)", "Correction"]
        rows = (
            [
                when(self._counts, v.start_s),
                v.zone.title,
                v.user.label,
                v.user.number,
                round(v.end_s - v.start_s, 1),
                v.user.correction,
            ]
            for v in self._counts.visits
        )
        sheet.as_list(sheet.table(header, rows, flagged=True, fine=True), len(header))

    def _speeds(self, sheet: Sheet) -> None:
        form, header = self._form, ["Crossings", "With a speed", "Mean", "85th percentile"]
        groups = [(line, way, self._of(line, way)) for line, way in self._ways]
        sheet.table(
            ["Line", "Direction", *header, "Class"],
            (
                [line.title, line.way(way), len(some), *form.speeds(some), label or "all"]
                for line, way, own in groups
                for label in (None, *self._counts.classes)
                if (some := [c for c in own if label in (None, c.user.label)])
            ),
        )
        bins = Counter(
            int(s // _SPEED_BIN) for c in self._counts.crossings if (s := form.speed(c.speed_kmh)) is not None
        )
        if bins:
            sheet.heading("Distribution")
            filled = sheet.table(
                [form.unit, "Crossings"],
                (
                    [f"{n * _SPEED_BIN} to {(n + 1) * _SPEED_BIN}", bins[n]]
                    for n in range(min(bins), max(bins) + 1)
                ),
            )
            chart = self._chart(f"Crossings by speed, {form.unit}", None, {}, max(bins.values()))
            series = {"categories": sheet.cells(filled, 0), "values": sheet.cells(filled, 1)}
            chart.add_series(series | {"fill": {"color": _COLORS[0]}, "gap": 20})
            sheet.worksheet.insert_chart(filled.start - 1, 2, chart, {"x_offset": 24})
            sheet.row = max(sheet.row, filled.start + _CHART_WH[1] // _ROW_PX)
        sheet.heading("By interval")
        sheet.table(
            ["Line", "Direction", *header, f"Start{self._time}", f"End{self._time}", "Note"],
            (
                [
                    line.title,
                    line.way(way),
                    len(own),
                    *form.speeds(own),
                    *self._span(span),
                    "" if span.complete else "incomplete",
                ]
                for (line, way), span in product(self._ways, self._intervals)
                if (own := self._of(line, way, (span.start_s, span.end_s)))
            ),
            flagged=True,
        )

    def _crossings(self, sheet: Sheet) -> None:
        counts, timed = self._counts, has_speeds(self._counts)
        speed = [f"Speed ({self._form.unit})"] if timed else []
        header = [
            f"Time{self._time}",
            "Line",
            "Direction",
            "Class",
            "Vehicle",
            *speed,
            "File",
            "At",
            "Doubt",
            "Correction",
        ]
        sheet.note("One that is marked as deleted is in no count.")
        sheet.as_list(
            sheet.table(header, _crossing_rows(counts, self._form, timed), flagged=True, fine=True),
            len(header),
        )


def _crossing_rows(counts: Counts, form: Format, timed: bool) -> Iterator[list[Cell]]:
    for crossing in sorted((c for user in counts.users for c in user.crossings), key=lambda c: c.time_s):
        user, clip = crossing.user, clip_at(counts.camera, crossing.time_s)
        yield [
            *(when(counts, crossing.time_s), crossing.line.title, crossing.line.way(crossing.direction)),
            *(user.label, user.number, *([form.speed(crossing.speed_kmh)] if timed else [])),
            *(
                clip.name,
                clock(max(0.0, crossing.time_s - clip.start_s)),
                doubt(user, counts)[1],
                user.correction,
            ),
        ]

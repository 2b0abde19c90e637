"""How a workbook's sheets look, and how cells are written so that text stays text."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from pipeline.errors import KinesightError
from pipeline.traffic.tables import Cell

MAX_ROWS = 1_048_576
_INK, _RULE, _FLAG = "#1f3a5f", "#d5dbe3", "#fff2cc"


class Book:
    def __init__(self, workbook: Any) -> None:
        self.workbook = workbook
        self._formats: dict[object, Any] = {}

    def format(self, **properties: Any) -> Any:
        key = tuple(sorted(properties.items()))
        if key not in self._formats:
            self._formats[key] = self.workbook.add_format({"valign": "vcenter", **properties})
        return self._formats[key]


class Sheet:
    """Is filled from the top down. Its columns widen to what its tables hold."""

    def __init__(self, book: Book, name: str, title: str) -> None:
        self.name, self.row, self._book = name, 0, book
        self.worksheet = sheet = book.workbook.add_worksheet(name)
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.set_paper(9)
        sheet.set_margins(0.4, 0.4, 0.5, 0.7)
        sheet.fit_to_pages(1, 0)
        sheet.set_footer("&L&A&RPage &P of &N")
        self._widths: dict[int, float] = {}
        self._text(title, bold=True, font_size=16, font_color=_INK)
        sheet.set_row(0, 26)

    def heading(self, text: str) -> None:
        self.row += 1
        self._text(text, bold=True, font_size=12, font_color=_INK)

    def note(self, text: str, warning: bool = False) -> None:
        self._text(text, font_color="#9c3d00" if warning else "#59636e")

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Cell]], flagged: bool = False, fine: bool = False
    ) -> range:
        """Gives its rows. If `flagged`, those with a last cell are shaded. `fine` shows seconds."""
        rows = list(rows)
        if self.row + len(rows) >= MAX_ROWS:
            raise KinesightError(
                f"the sheet {self.name} would have over {MAX_ROWS:,} rows. Save a CSV file instead."
            )
        fine = fine or any(isinstance(cell, datetime) and cell.second for row in rows for cell in row)
        for column, text in enumerate(header):
            is_number = any(isinstance(row[column], int | float) for row in rows[:200])
            look = {
                "bold": True,
                "bg_color": _INK,
                "font_color": "white",
                "align": "right" if is_number else "left",
            }
            self._cell(self.row, column, text, look | {"indent": int(not is_number)})
        first, self.row = self.row + 1, self.row + 1 + len(rows)
        plain: dict[str, Any] = {"bottom": 1, "bottom_color": _RULE}
        for number, row in enumerate(rows, first):
            look = plain | {"bg_color": _FLAG} if flagged and row[-1] else plain
            for column, cell in enumerate(row):
                self._cell(number, column, cell, look, fine)
        return range(first, self.row)

    def as_list(self, rows: range, columns: int) -> None:
        """Keeps a long table's header in sight, with filters."""
        self.worksheet.freeze_panes(rows.start, 0)
        self.worksheet.repeat_rows(rows.start - 1)
        self.worksheet.autofilter(rows.start - 1, 0, max(rows.start, rows.stop - 1), columns - 1)

    def cells(self, rows: range, column: int) -> list[str | int]:
        """For a chart."""
        return [self.name, rows.start, column, rows.stop - 1, column]

    def _text(self, text: str, **look: Any) -> None:
        self.worksheet.write_string(self.row, 0, text, self._book.format(**look))
        self.row += 1

    def _cell(self, row: int, column: int, cell: Cell, look: dict[str, Any], fine: bool = False) -> None:
        sheet, style = self.worksheet, self._book.format
        if cell is None or cell == "":
            sheet.write_blank(row, column, None, style(**look))
            return
        if isinstance(cell, str):
            width = sum(1.05 if ord(letter) < 0x2E80 else 2 for letter in cell) + 3.5
            sheet.write_string(row, column, cell, style(**{"indent": 1, "align": "left", **look}))
        elif isinstance(cell, datetime):
            form = "yyyy-mm-dd hh:mm:ss" if fine else "yyyy-mm-dd hh:mm"
            width = len(form) + 3
            sheet.write_datetime(
                row, column, cell.replace(tzinfo=None), style(**look, num_format=form, align="left", indent=1)
            )
        else:
            form = "0" if isinstance(cell, int) else "0.0" if round(cell, 1) == cell else "0.00"
            width = len(str(cell)) + 2
            sheet.write_number(row, column, cell, style(**look, num_format=form))
        if width > self._widths.get(column, 9):
            self._widths[column] = width
            sheet.set_column(column, column, min(width, 50))

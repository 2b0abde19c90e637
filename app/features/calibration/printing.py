"""A chessboard to print, at its true size."""

from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPointF, QRectF, QSizeF, Qt
from PySide6.QtGui import QFont, QPageLayout, QPageSize, QPainter, QPdfWriter

from calibration.board import Board

_DOTS_PER_MM = 1200 / 25.4
_MARGIN_MM = 10.0
_PAPERS = [getattr(QPageSize.PageSizeId, f"A{number}") for number in (4, 3, 2, 1, 0)]


def write_board(board: Board, path: Path) -> str:
    """Writes a PDF on the smallest paper that holds the board, and returns that paper's name."""
    across, down = sorted((board.columns + 1, board.rows + 1), reverse=True)
    needed = QSizeF(*(squares * board.square_mm + 2 * _MARGIN_MM for squares in (down, across)))
    millimetres = QPageSize.Unit.Millimeter
    papers = (
        paper
        for paper in map(QPageSize, _PAPERS)
        if paper.size(millimetres).expandedTo(needed) == paper.size(millimetres)
    )
    paper = next(papers, QPageSize(needed, millimetres))

    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(1200)
    writer.setTitle(f"Calibration board {board}")
    writer.setPageLayout(QPageLayout(paper, QPageLayout.Orientation.Landscape, QMarginsF()))
    side = board.square_mm * _DOTS_PER_MM
    left, top = (writer.width() - across * side) / 2, (writer.height() - down * side) / 2
    with QPainter(writer) as painter:
        for row in range(down):
            for column in range(row % 2, across, 2):
                painter.fillRect(
                    QRectF(left + column * side, top + row * side, side, side), Qt.GlobalColor.black
                )
        painter.setFont(QFont(painter.font().family(), 7))
        painter.setPen(Qt.GlobalColor.gray)
        painter.drawText(
            QPointF(left, writer.height() - 5 * _DOTS_PER_MM),
            f"--board {board} --square-mm {board.square_mm:g}    "
            "Print at 100%, measure a square, and mount it flat.",
        )
    path.write_bytes(buffer.data().data())
    return paper.name()

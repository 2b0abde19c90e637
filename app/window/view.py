"""The video view: shows scenes, zooms, mirrors, and hands the mouse to a tool in frame pixels."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import cv2
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPaintEvent, QTransform, QWheelEvent
from PySide6.QtWidgets import QApplication, QWidget

from app.overlay import Overlay
from app.overlay.canvas import Canvas, as_image
from app.pictures import Look, frame_rgb
from app.theme import BACKDROP, MUTED, TEXT
from app.window.background import Background
from pipeline.engine.engine import Engine
from pipeline.engine.meter import Meter
from pipeline.frame import Frame, Scene

XY = tuple[float, float]

_MAX_ZOOM = 16.0
_WAITING_PICTURES = 3
_GLIMPSE_MS = 80  # while a file is analysed; painting every frame would take longer than most models


class Tool:
    """What the left button does on the picture. Points are in frame pixels, and lie on the frame."""

    hint = ""  # shown on the picture while the tool is borrowed

    def click(self, frame: Frame, xy: XY) -> None:
        """The button went down and up in one place."""

    def drag(self, frame: Frame, start: XY, end: XY) -> None:
        """The button was let go after a drag."""

    def paint_drag(self, canvas: Canvas, start: XY, end: XY) -> None:
        canvas.box((*start, *end), TEXT, 1.5)


@dataclass(frozen=True, slots=True)
class _Picture:
    scene: Scene
    image: QImage
    panes: int  # 2 when depth stands beside colour


class VideoView(QWidget):
    shown = Signal(object)  # each Scene, once it is painted
    hovered = Signal(object)  # the frame pixel under the cursor, or None
    tool_returned = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.tool = Tool()
        self.decorations: list[Callable[[Canvas], None]] = []  # painted on every frame, over the overlay
        self.placeholder = ""
        self.meter = Meter()
        self.hover_xy: XY | None = None
        self._borrowed: Tool | None = None
        self._look, self._mirrored = Look.COLOR, False
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)  # the centre is a share of the picture
        self._picture: _Picture | None = None
        self._waiting: deque[_Picture] = deque()
        self._unshown: deque[Scene] = deque()
        self._glimpse = QTimer(self, singleShot=True, interval=_GLIMPSE_MS)
        self._glimpse.timeout.connect(self._show_latest)
        self._wanted_height = 1080.0  # in device pixels; read by the render thread
        self._overlay = Overlay()
        self._background = Background(self)
        self._pressed_at: QPointF | None = None
        self._cursor_at = QPointF()
        self._pane = 0
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.setMouseTracking(True)
        self.setMinimumSize(320, 240)

    @property
    def scene(self) -> Scene | None:
        return None if self._picture is None else self._picture.scene

    def attach(self, engine: Engine) -> None:
        """Shows this engine's scenes from now on. Live, their pictures are prepared on its render thread."""
        waiting: deque[_Picture] = deque(maxlen=_WAITING_PICTURES)
        unshown: deque[Scene] = deque(maxlen=1)
        self._waiting, self._unshown = waiting, unshown
        self.meter = meter = engine.meters["paint"] = Meter()
        self._picture, self._overlay = None, Overlay()
        self.zoom_to_fit()

        def take(scene: Scene) -> None:
            if not engine.live:
                unshown.append(scene)
                self._background.post(self._await_glimpse)
                return
            picture = self._prepare(scene)
            meter.skipped += len(waiting) == waiting.maxlen
            waiting.append(picture)
            self._background.post(self._show_next)

        engine.display = take

    def set_look(self, look: Look) -> None:
        self._look = look
        self._redo()

    def set_mirrored(self, mirrored: bool) -> None:
        self._mirrored = mirrored
        self.update()

    def borrow(self, tool: Tool | None) -> None:
        """Gives the mouse to another tool, until Esc or `borrow(None)`."""
        returned, self._borrowed = self._borrowed is not None and tool is None, tool
        self._pressed_at = None
        self.update()
        if returned:
            self.tool_returned.emit()

    def cancel(self) -> bool:
        """Ends a drag or a borrowed tool. False if there was neither."""
        busy = self._borrowed is not None or self._pressed_at is not None
        self.borrow(None)
        return busy

    def zoom_to_fit(self) -> None:
        self._zoom, self._centre = 1.0, QPointF(0.5, 0.5)
        self._redo()

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Zooms, and keeps what is at that point of the view in its place."""
        if self._picture is None:
            return
        about = QRectF(self.rect()).center() if about is None else about
        before = self._area()
        self._zoom = min(_MAX_ZOOM, max(1.0, self._zoom * factor))
        growth = self._area().width() / before.width()
        self._place(about + (before.topLeft() - about) * growth)
        self._redo()

    def to_view(self, pane: int = 0) -> QTransform:
        """From frame pixels to the view."""
        assert self._picture is not None
        area, (width, height) = self._area(), self._picture.scene.frame.size_wh
        scale_x, scale_y = area.width() / self._picture.panes / width, area.height() / height
        left = area.left() + pane * width * scale_x
        if self._mirrored:
            return QTransform(-scale_x, 0, 0, scale_y, left + width * scale_x, area.top())
        return QTransform(scale_x, 0, 0, scale_y, left, area.top())

    def snapshot(self) -> QImage | None:
        """What is on show, without the bars round it."""
        if self._picture is None:
            return None
        return self.grab(self._area().toRect().intersected(self.rect())).toImage()

    def paintEvent(self, _: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), BACKDROP)
            if self._picture is None:
                painter.setPen(MUTED)
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, self.placeholder)
                return
            self._wanted_height = self._area().height() * self.devicePixelRatioF()
            for pane in range(self._picture.panes):
                self._paint_pane(painter, self._picture, pane)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._cursor_at = event.position()
        if event.button() is Qt.MouseButton.LeftButton and self._picture is not None:
            self._pressed_at, self._pane = event.position(), self._pane_at(event.position())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        moved, self._cursor_at = event.position() - self._cursor_at, event.position()
        if self._picture is None:
            return
        if event.buttons() & (Qt.MouseButton.RightButton | Qt.MouseButton.MiddleButton):
            self._place(self._area().topLeft() + moved)
        if event.buttons():
            self.update()
        inside = self._area().contains(self._cursor_at)
        self.hover_xy = self._to_frame(self._cursor_at, self._pane_at(self._cursor_at)) if inside else None
        self.hovered.emit(self.hover_xy)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() is not Qt.MouseButton.LeftButton or self._pressed_at is None:
            return
        start, end, self._pressed_at = self._pressed_at, event.position(), None
        self.update()
        if self._picture is None:
            return
        tool, frame = self._borrowed or self.tool, self._picture.scene.frame
        if (end - start).manhattanLength() >= QApplication.startDragDistance():
            tool.drag(frame, self._to_frame(start, self._pane), self._to_frame(end, self._pane))
        elif self._area().contains(end):
            tool.click(frame, self._to_frame(end, self._pane))

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.zoom_by(1.0015 ** event.angleDelta().y(), event.position())

    def leaveEvent(self, _: QEvent) -> None:
        self.hover_xy = None
        self.hovered.emit(None)

    def _prepare(self, scene: Scene) -> _Picture:
        rgb = frame_rgb(scene.frame, self._look)
        panes = rgb.shape[1] // scene.frame.size_wh[0]
        while rgb.shape[0] >= 1.9 * max(self._wanted_height, 120):  # Qt would drop pixels, and shimmer
            rgb = cv2.resize(
                rgb, (max(1, rgb.shape[1] // 2), rgb.shape[0] // 2), interpolation=cv2.INTER_AREA
            )
        return _Picture(
            scene, as_image(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA), QImage.Format.Format_RGB32), panes
        )

    def _await_glimpse(self) -> None:
        if not self._glimpse.isActive():
            self._glimpse.start()

    def _show_latest(self) -> None:
        if self._unshown:
            self._waiting.append(self._prepare(self._unshown.pop()))
            self._show_next()

    def _show_next(self) -> None:
        if not self._waiting:
            return
        started_at, before = time.perf_counter(), self.scene
        self._picture = picture = self._waiting.popleft()
        self.repaint()
        if before is None or before.frame is not picture.scene.frame:
            self.meter.count(picture.scene.frame.captured_at, started_at)
        self.shown.emit(picture.scene)

    def _redo(self) -> None:
        if self._picture is not None:
            self._wanted_height = self._area().height() * self.devicePixelRatioF()
            self._picture = self._prepare(self._picture.scene)
        self.update()

    def _paint_pane(self, painter: QPainter, picture: _Picture, pane: int) -> None:
        to_view, whole = self.to_view(pane), QRectF(0, 0, *picture.scene.frame.size_wh)
        visible = to_view.mapRect(whole).intersected(QRectF(self.rect()))
        pane_width = picture.image.width() / picture.panes
        painter.setClipRect(visible.toRect())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.setTransform(to_view)
        painter.drawImage(
            whole, picture.image, QRectF(pane * pane_width, 0, pane_width, picture.image.height())
        )
        painter.resetTransform()
        canvas = Canvas(painter, to_view, visible, max(1.0, visible.height() / 720))
        self._overlay.paint(canvas, picture.scene)
        for decorate in self.decorations:
            decorate(canvas)
        tool = self._borrowed or self.tool
        if self._pressed_at is not None:
            ends = (self._to_frame(point, self._pane) for point in (self._pressed_at, self._cursor_at))
            tool.paint_drag(canvas, *ends)
        if tool.hint:
            canvas.status(tool.hint, TEXT)

    def _area(self) -> QRectF:
        """Where the whole picture lies in the view. Zoomed in, it never leaves a gap at an edge."""
        assert self._picture is not None
        width, height = self._picture.scene.frame.shown_wh
        width *= self._picture.panes
        scale = self._zoom * min(self.width() / width, self.height() / height)

        def start(view: float, length: float, centre: float) -> float:
            if length <= view:
                return (view - length) / 2
            return min(0.0, max(view - length, view / 2 - centre * length))

        left = start(self.width(), width * scale, self._centre.x())
        top = start(self.height(), height * scale, self._centre.y())
        return QRectF(left, top, width * scale, height * scale)

    def _place(self, top_left: QPointF) -> None:
        area, offset = self._area(), QRectF(self.rect()).center() - top_left
        self._centre = QPointF(offset.x() / area.width(), offset.y() / area.height())

    def _pane_at(self, point: QPointF) -> int:
        return int(
            self._picture is not None and self._picture.panes > 1 and point.x() > self._area().center().x()
        )

    def _to_frame(self, point: QPointF, pane: int) -> XY:
        assert self._picture is not None
        mapped, (width, height) = (
            self.to_view(pane).inverted()[0].map(point),
            self._picture.scene.frame.size_wh,
        )
        return min(width, max(0.0, mapped.x())), min(height, max(0.0, mapped.y()))

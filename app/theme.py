"""Colours, icons and the style sheet."""

from PySide6.QtCore import QByteArray
from PySide6.QtGui import QColor, QIcon, QPalette, QPixmap
from PySide6.QtWidgets import QApplication

from pipeline.model import registry

BACKDROP = QColor("#0d1015")
SURFACE = QColor("#171b22")
RAISED = QColor("#232934")
BORDER = QColor("#323a48")
TEXT = QColor("#e8ecf2")
MUTED = QColor("#93a0b4")
ACCENT = QColor("#3ddbb8")
WARNING = QColor("#ffc35c")
ERROR = QColor("#ff7474")

# Strokes on a 24×24 grid.
_ICONS = {
    "play": '<path fill="INK" d="M8 5v14l11-7z"/>',
    "pause": '<path fill="INK" d="M7 5h3v14H7zM14 5h3v14h-3z"/>',
    "back": '<path d="M7 6v12M18 6v12l-8-6z"/>',
    "forward": '<path d="M17 6v12M6 6v12l8-6z"/>',
    "loop": '<path d="M4 12V11a4 4 0 0 1 4-4h11l-3-3M20 12v1a4 4 0 0 1-4 4H5l3 3"/>',
    "open": '<path d="M3 6h6l2 3h10v10H3z"/>',
    "mirror": '<path d="M12 3v18M8 7v10H3zM16 7v10h5z"/>',
    "full": '<path d="M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5"/>',
    "snapshot": '<path d="M3 8h4l2-3h6l2 3h4v11H3z"/><circle cx="12" cy="13" r="3"/>',
    "analyse": '<path d="M4 20h16M7 16v-5M12 16V5M17 16V9"/>',
    "record": '<circle fill="INK" cx="12" cy="12" r="6"/>',
    "stop": '<path fill="INK" d="M7 7h10v10H7z"/>',
    "close": '<path d="M7 7l10 10M17 7L7 17"/>',
    "dot": '<circle fill="INK" cx="12" cy="12" r="4"/>',
    "logo": '<path d="M3 8V3h5M16 3h5v5M21 16v5h-5M8 21H3v-5"/><circle fill="INK" cx="12" cy="12" r="3"/>',
}

_STYLE = """
QMainWindow::separator {{ background: {backdrop}; width: 3px; height: 3px; }}
QToolBar {{ background: {surface}; border: 0; padding: 5px 8px; spacing: 4px; }}
QToolBar::separator {{ background: {border}; width: 1px; margin: 5px 6px; }}
QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 5px; }}
QToolButton:hover {{ background: {raised}; }}
QToolButton:checked {{ background: {raised}; border-color: {border}; }}
QToolButton::menu-indicator {{ image: none; }}
QPushButton {{ background: {raised}; border: 1px solid {border}; border-radius: 6px; padding: 6px 12px; }}
QPushButton:hover {{ border-color: {muted}; }}
QPushButton:checked, QPushButton:default {{ border-color: {accent}; }}
QPushButton:disabled {{ background: {surface}; }}
QTabBar::tab {{ background: {surface}; color: {muted}; padding: 7px 11px; }}
QTabBar::tab:selected {{ color: {text}; border-bottom: 2px solid {accent}; }}
QHeaderView::section {{ background: {surface}; color: {muted}; border: 0; padding: 3px; }}
QAbstractItemView {{ border: 1px solid {border}; }}
QScrollArea {{ border: 0; }}
QSlider::groove:horizontal {{ background: {border}; height: 4px; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {accent}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {text}; width: 12px; margin: -4px 0; border-radius: 6px; }}
QCheckBox::indicator:unchecked {{ border: 1px solid {muted}; border-radius: 2px; width: 11px; height: 11px; }}
QProgressBar {{ background: {raised}; border: 0; border-radius: 4px; text-align: center; }}
QProgressBar::chunk {{ background: #1f8f78; border-radius: 4px; }}
QStatusBar {{ color: {muted}; }}
QStatusBar::item {{ border: 0; }}
QLabel[role="muted"] {{ color: {muted}; }}
QLabel[role="heading"] {{ font-size: 16px; font-weight: 600; }}
QLabel[role="warning"] {{ color: {warning}; }}
QLabel[role="error"] {{ color: {error}; }}
"""


def model_color(name: str, otherwise: QColor = MUTED) -> QColor:
    spec = registry.specs().get(name)
    return QColor(spec.color) if spec else otherwise


def faded(color: QColor, opacity: float) -> QColor:
    copy = QColor(color)
    copy.setAlphaF(opacity)
    return copy


def icon(name: str, color: QColor = TEXT) -> QIcon:
    drawing = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="72" height="72" viewBox="0 0 24 24" fill="none" '
        f'stroke="INK" stroke-width="1.8" stroke-linecap="round" stroke-linejoin="round">{_ICONS[name]}</svg>'
    )
    picture = QPixmap()
    picture.loadFromData(QByteArray(drawing.replace("INK", color.name()).encode()))
    return QIcon(picture)


def apply_theme(application: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(RAISED, SURFACE)
    for roles, color in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), TEXT),
        ((role.Base, role.HighlightedText), BACKDROP),
        ((role.AlternateBase, role.ToolTipBase), RAISED),
        ((role.Highlight, role.Accent, role.Link), ACCENT),
        ((role.PlaceholderText,), MUTED),
    ):
        for each in roles:
            palette.setColor(each, color)
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, MUTED.darker(150))
    colors = {"backdrop": BACKDROP, "surface": SURFACE, "raised": RAISED, "border": BORDER, "text": TEXT}
    colors |= {"muted": MUTED, "accent": ACCENT, "warning": WARNING, "error": ERROR}
    application.setStyle("Fusion")
    application.setPalette(palette)
    application.setStyleSheet(_STYLE.format(**{name: color.name() for name, color in colors.items()}))
    application.setWindowIcon(icon("logo", ACCENT))

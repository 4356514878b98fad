"""Small widgets. Text from a stage is shown as it is, and never read as markup."""

import html
from collections.abc import Callable
from typing import Any

import numpy as np
import shiboken6
from PySide6.QtCore import QLineF, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QAction, QColor, QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QApplication,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QProgressBar,
    QPushButton,
    QSizePolicy,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from skinny_core.scene.arrays import Doubles

_BUTTON_PADDING = 24
_PICTURE = Qt.ItemDataRole.UserRole + 1
_BAR = (
    "QProgressBar { border: none; background: rgb(34, 34, 34) } QProgressBar::chunk { background: rgb(130, 106, 58) }"
)


class Panel(QWidget):
    """The content of a dock. It hears of changes only while it is seen."""

    def sizeHint(self) -> QSize:
        return QSize(350, 300)

    def refresh(self) -> None:
        """On `DockContext.changed`."""

    def follow(self) -> None:
        """On `DockContext.rendered`."""

    def reveal(self, path: str) -> None:
        """Brings a prim into sight, if it is of a kind that the panel shows."""


class ElidedButton(QPushButton):
    """It takes the width that it is given. A caption that is longer loses its middle, and is whole in the tool tip."""

    def __init__(self, act: Callable[[], object], caption: str = "") -> None:
        super().__init__()
        self.setObjectName(caption)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(lambda: act())
        self._caption = caption

    def set_caption(self, caption: str) -> None:
        self._caption = caption
        text = self.fontMetrics().elidedText(caption, Qt.TextElideMode.ElideMiddle, self.width() - _BUTTON_PADDING)
        self.setText(literal(text))
        self.setToolTip("" if text == caption else tip(caption))

    def resizeEvent(self, _: QResizeEvent) -> None:
        self.set_caption(self._caption)


class _PictureOverText(QStyledItemDelegate):
    """As an icon, each picture that was ever drawn would stay in the host's QPixmapCache."""

    def paint(self, painter: QPainter, option: Any, index: QModelIndex | QPersistentModelIndex) -> None:
        super().paint(painter, option, index)
        picture, size = index.data(_PICTURE), option.decorationSize
        place = QRect(0, 0, picture.width(), picture.height())
        place.moveCenter(QRect(option.rect.topLeft(), QSize(option.rect.width(), size.height() + 4)).center())
        painter.drawImage(place, picture)

    def initStyleOption(self, option: Any, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        option.features |= QStyleOptionViewItem.ViewItemFeature.HasDecoration  # Leaves room for the picture.


class Thumbnails(QListWidget):
    """Pictures in rows, each over two lines of text."""

    def __init__(self, name: str, size: QSize) -> None:
        super().__init__()
        self.setObjectName(name)
        self.setViewMode(QListWidget.ViewMode.IconMode)
        self.setMovement(QListWidget.Movement.Static)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setIconSize(size)
        self.setStyleSheet("QListWidget { background: rgb(34, 34, 34) }")
        self.setItemDelegate(_PictureOverText(self))
        self._blank = QImage(size, QImage.Format.Format_RGB888)
        self._blank.fill(QColor(48, 48, 48))

    def add(self, text: str) -> QListWidgetItem:
        item, size = QListWidgetItem(text, self), self.iconSize()
        item.setData(_PICTURE, self._blank)
        item.setSizeHint(QSize(max(size.width() + 8, 128), size.height() + 2 * self.fontMetrics().height() + 10))
        return item

    def set_picture(self, item: QListWidgetItem, image: QImage) -> None:
        fit, smooth = Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation
        item.setData(_PICTURE, image.scaled(self.iconSize(), fit, smooth))


class ProgressBar(QProgressBar):
    def __init__(self) -> None:
        super().__init__()
        self.setRange(0, 1000)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setStyleSheet(_BAR)

    def show_progress(self, fraction: float, text: str) -> None:
        self.setFormat(text)
        self.setValue(round(1000 * fraction))


def label(text: str = "") -> QLabel:
    widget = QLabel(text)
    widget.setTextFormat(Qt.TextFormat.PlainText)
    return widget


def note(text: str = "") -> QLabel:
    widget = label(text)
    widget.setWordWrap(True)
    widget.setMinimumWidth(1)
    widget.setStyleSheet("color: rgb(165, 165, 165)")
    return widget


def set_note(widget: QLabel, text: str) -> None:
    widget.setText(text)
    widget.setVisible(bool(text))


def button(text: str, act: Callable[[], object] | None = None, hint: str = "") -> QPushButton:
    push = QPushButton(text)
    push.setObjectName(text)
    push.setToolTip(hint)
    push.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if act:
        push.clicked.connect(lambda: act())
    return push


def button_for(action: QAction) -> QPushButton:
    push = button(action.objectName(), action.trigger, action.toolTip())
    push.setEnabled(action.isEnabled())
    action.enabledChanged.connect(push.setEnabled)
    push.setCheckable(action.isCheckable())
    push.setChecked(action.isChecked())
    action.toggled.connect(push.setChecked)
    if action.isCheckable():
        push.setStyleSheet("QPushButton:checked { background: rgb(189, 155, 84); color: black }")
    return push


def enter_what_is_typed() -> None:
    """A field holds its text back until it loses the focus, which no shortcut, menu or button takes."""
    if isinstance(field := QApplication.focusWidget(), QLineEdit):
        field.clearFocus()


def row(*widgets: QWidget, stretched: QWidget | None = None) -> QWidget:
    holder = QWidget()
    layout = QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget, int(widget is stretched))
    return holder


def tip(text: str) -> str:
    return f"<qt>{html.escape(text)}</qt>" if text else ""


def literal(caption: str) -> str:
    """For buttons and menus, where an ampersand marks a key."""
    return caption.replace("&", "&&")


def image_of(pixels: np.ndarray) -> QImage:
    """A copy of (height, width, 3) bytes."""
    packed, (height, width, _) = np.ascontiguousarray(pixels), pixels.shape
    return QImage(packed.data, width, height, 3 * width, QImage.Format.Format_RGB888).copy()


def draw_lines(painter: QPainter, lines: Doubles) -> None:
    """(n, 2, 2) pixels, which lie in memory as n QLineF do."""
    if len(lines):
        packed = np.ascontiguousarray(lines, np.float64)
        painter.drawLines(shiboken6.wrapInstance(packed.ctypes.data, QLineF), len(packed))

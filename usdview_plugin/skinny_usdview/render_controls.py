"""The Render dock: progress, the transport and the stage's warnings, around pages for settings and for output."""

from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QTabWidget, QVBoxLayout, QWidget

from skinny_core.editing.fields import FormField, Kind, Section
from skinny_core.editing.renderer_fields import settings_sections
from skinny_core.output import Display
from skinny_core.output.time_left import Pace, duration
from skinny_core.scene.view import SHOWN_AOVS
from skinny_usdview.context import DockContext
from skinny_usdview.editors import FieldEditor, Slider
from skinny_usdview.final_render import BackgroundRender, FinalRenderPage
from skinny_usdview.form import Form
from skinny_usdview.light_mixer import LightMixer
from skinny_usdview.picture_tools import PictureTools
from skinny_usdview.saving_images import save_image
from skinny_usdview.snapshot_list import SnapshotList
from skinny_usdview.warning_list import Warnings
from skinny_usdview.widgets import Panel, ProgressBar, button, button_for, label, note, row, set_note


class RenderControls(Panel):
    def __init__(self, context: DockContext) -> None:
        super().__init__()
        self._context = context
        # These two outlast the panel, which is made anew for each stage.
        tools = context.findChild(PictureTools) or PictureTools(context)
        background = context.findChild(BackgroundRender) or BackgroundRender(context, tools)
        self._idle, self._device, self._bar = note(), note(), ProgressBar()
        self._pause = button("Pause", context.usdview.pause_action.trigger)
        self._pause.setCheckable(True)
        context.usdview.pause_action.toggled.connect(self._pause.setChecked)
        self._buttons = row(self._pause, *map(button_for, tools.actions))
        self._transport, self._warnings = Transport(context), Warnings(context)
        self._pace = Pace()
        self._pages: dict[str, Panel] = {
            "Settings": SettingsPage(context, self._device),
            "Light mixer": LightMixer(context),
            "Snapshots": SnapshotList(context, tools),
            "Final": FinalRenderPage(context, background),
        }
        self._tabs = QTabWidget(objectName="Pages", documentMode=True)
        self._tabs.tabBar().setDrawBase(False)
        self._tabs.tabBar().setExpanding(True)
        self._tabs.setStyleSheet("QTabBar::tab { min-width: 0; padding: 3px 6px }")
        for title, page in self._pages.items():
            self._tabs.addTab(page, title)
        self._tabs.currentChanged.connect(context.touch)

        column = QVBoxLayout(self)
        column.setContentsMargins(4, 4, 4, 4)
        for widget in (self._idle, self._bar, self._buttons, self._transport):
            column.addWidget(widget)
        column.addWidget(self._tabs, 1)
        column.addWidget(self._warnings)
        context.touch()

    def refresh(self) -> None:
        set_note(self._idle, self._context.idle_reason)
        for widget in (self._bar, self._device, self._buttons):
            widget.setVisible(not self._context.idle_reason)
        self._transport.refresh()
        self._pages[self._tabs.tabText(self._tabs.currentIndex())].refresh()
        self.follow()

    def follow(self) -> None:
        live = self._context.live
        self._warnings.show_problems([*self._context.problems, *(live.problems() if live else ())])
        if live:
            stats = live.status["stats"]
            self._show_progress(stats["numCompletedSamples"], live.settings.samples, stats["percentDone"] / 100)
            self._device.setText(f"{stats['device']}\n{stats['gpuMemoryUsed'] / (1 << 20):,.0f} MiB in use")
            self._pause.setChecked(self._context.usdview.pause_action.isChecked())
            self._pause.setEnabled(self._pause.isChecked() or not live.status["converged"])

    def _show_progress(self, samples_done: int, samples: int, done: float) -> None:
        text = f"{samples_done:,} of {samples:,} samples"
        if self._pause.isChecked():
            self._pace = Pace()
            text += ", paused"
        elif (whole := self._pace.seconds_for_all(done)) and done < 1:
            text += f", {duration(whole * (1 - done))} left"
        self._bar.show_progress(done, text)


class SettingsPage(Panel):
    def __init__(self, context: DockContext, device: QWidget) -> None:
        super().__init__()
        self._context, self._form = context, Form(context)
        self._save = button("Save image…", lambda: context.attempt(self._save_image), "As it is shown, without the HUD")
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 4, 0, 0)
        column.addWidget(row(device, self._save, stretched=device))
        column.addWidget(self._form, 1)

    def refresh(self) -> None:
        link, usdview = self._context.link, self._context.usdview
        self._save.setVisible(bool(self._context.live))
        sections = []
        if link:
            aov = FormField(
                "Show", Kind.CHOICE, lambda: usdview.viewport.rendererAovName, usdview.set_aov, choices=SHOWN_AOVS
            )
            with_fallback = bool(link.live and link.live.status.get("uses_default_lights"))
            sections = [Section("", (aov,)), *settings_sections(self._context.editor, link, with_fallback)]
        self._form.show_sections(sections)

    def _save_image(self) -> None:
        if live := self._context.live:
            aov = self._context.usdview.viewport.rendererAovName
            save_image(self._context, aov, partial(live.image, aov), Display.of(live.settings))


class Transport(QWidget):
    """Works usdview's own timeline, for when that is out of sight."""

    def __init__(self, context: DockContext) -> None:
        super().__init__()
        self._usdview = usdview = context.usdview
        self._play = button("Play", usdview.play_button.click)
        self._scrubber = Slider(1)
        self._scrubber.valueChanged.connect(usdview.frame_slider.setValue)
        rate = FormField(
            "Frames a second", Kind.NUMBER, lambda: usdview.frames_per_second, usdview.set_frames_per_second
        )
        self._rate = FieldEditor(context, rate)
        self._rate.setFixedWidth(50)
        usdview.play_button.toggled.connect(self.refresh)
        column = QVBoxLayout(self)
        column.setContentsMargins(0, 0, 0, 0)
        column.addWidget(row(self._play, self._scrubber, self._rate, label("fps"), stretched=self._scrubber))

    def refresh(self) -> None:
        slider, play = self._usdview.frame_slider, self._usdview.play_button
        self.setVisible(play.isEnabled())
        self._play.setText("Stop" if play.isChecked() else "Play")
        self._rate.refresh()
        with QSignalBlocker(self._scrubber):
            self._scrubber.setRange(slider.minimum(), slider.maximum())
            self._scrubber.setValue(slider.value())

"""Asks how to enlarge several files, and says what will be written before anything is."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from engine.batch.plan import FORMATS, Plan, plan_folder
from engine.batch.run import Options
from engine.errors import CrispZoomError, printable
from engine.wording import counted
from viewer.context import Context
from viewer.files.choices import format_box, method_box, scale_box
from viewer.ui.dialogs import folder_to_use
from viewer.ui.widgets import named, plain_label, titled

_MOST_NAMED = 3


@dataclass(frozen=True)
class _Request:
    """These choices decide the plan. Planning reads the disk, so another thread gets this copy of them."""

    inputs: tuple[Path, ...]
    folder: Path
    recursive: bool
    suffix: str
    image_format: str
    replaces: bool


class BatchDialog(QDialog):
    """The dialog's result is 0 if it was cancelled, or else ENLARGE or COMPARE."""

    ENLARGE, COMPARE = 1, 2

    def __init__(self, context: Context, inputs: list[Path]) -> None:
        super().__init__(context.window)
        titled(self, "Enlarge several images")
        self._context, self._inputs, settings = context, tuple(inputs), context.settings
        self._home = inputs[0] if len(inputs) == 1 and inputs[0].is_dir() else inputs[0].parent
        self.plan = Plan({})
        """The plan is that of the present choices whenever the dialog can be accepted."""

        self._by_scale, self._by_width = QRadioButton("&Scale"), QRadioButton("&Width")
        (self._by_width if settings.flag("batch_by_width", False) else self._by_scale).setChecked(True)
        self._scale = scale_box(settings.number("batch_scale", 2))
        self._width = named(QSpinBox(suffix=" pixels", minimum=1, maximum=65_500), "Width")
        self._width.setValue(round(settings.number("batch_width", 1920)))
        self._method = method_box(context.state, with_result_images=False)
        self._format = format_box(FORMATS, settings.text("batch_format", ""))
        self._suffix = named(QLineEdit(settings.text("batch_suffix", ""), placeholderText="such as @2x"), "Suffix")
        self._folder = named(QLineEdit(str(self._home / "enlarged")), "Folder")
        self._recursive = QCheckBox("Take s&ubfolders too, and keep their tree")
        self._recursive.setEnabled(any(path.is_dir() for path in inputs))
        self._replace = QCheckBox("&Replace results that exist")
        self.summary = plain_label(name="What will be written", wrap=True)

        self._buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self._start = self._buttons.addButton("&Enlarge", QDialogButtonBox.ButtonRole.AcceptRole)
        if len(inputs) == 2 and not self._recursive.isEnabled():
            compare = self._buttons.addButton("&Compare the two instead", QDialogButtonBox.ButtonRole.ResetRole)
            compare.clicked.connect(lambda: self.done(self.COMPARE))
        self._arrange()
        self._connect()
        self._enable_size()
        self._plan_again()

    @property
    def folder(self) -> Path:
        """This is where the results go. A name alone means a folder beside the inputs."""
        return self._home / os.path.expanduser(self._folder.text().strip())  # noqa: PTH111 (`Path` raises for ~nobody)

    def options(self) -> Options:
        return Options(
            self._scale.value(),
            self._width.value() if self._by_width.isChecked() else None,
            method=self._method.currentData(),
            device=self._context.state.device,
            replace=self._replace.isChecked(),
        )

    def remember(self) -> None:
        """Store the choices for the next batch. Leave out the one to replace files, which must be made each time."""
        self._context.settings.put(
            batch_by_width=self._by_width.isChecked(),
            batch_scale=self._scale.value(),
            batch_width=self._width.value(),
            batch_format=self._format.currentData(),
            batch_suffix=self._suffix.text(),
        )

    def _arrange(self) -> None:
        browse = QPushButton("Ch&oose…", autoDefault=False)
        browse.clicked.connect(lambda: self._context.tasks.start(self._browse()))
        folder_row = QWidget()
        folder_row.setFocusProxy(self._folder)
        row = QHBoxLayout(folder_row)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(self._folder)
        row.addWidget(browse)
        self.summary.setMinimumHeight(4 * self.fontMetrics().lineSpacing())
        form = QFormLayout(self)
        form.addRow(self._by_scale, self._scale)
        form.addRow(self._by_width, self._width)
        form.addRow("&Method", self._method)
        form.addRow("&Format", self._format)
        form.addRow("Suffi&x", self._suffix)
        form.addRow("Fol&der", folder_row)
        form.addRow("", self._recursive)
        form.addRow("", self._replace)
        form.addRow(self.summary)
        form.addRow(self._buttons)
        self.setMinimumWidth(500)

    def _connect(self) -> None:
        self._buttons.accepted.connect(self.accept)
        self._buttons.rejected.connect(self.reject)
        self._by_width.toggled.connect(self._enable_size)
        self.finished.connect(lambda: self._context.tasks.cancel(self))
        for changed in (self._format.currentIndexChanged, self._suffix.textChanged, self._folder.textChanged):
            changed.connect(self._plan_again)
        for box in (self._recursive, self._replace):
            box.toggled.connect(self._plan_again)

    def _enable_size(self) -> None:
        self._scale.setEnabled(self._by_scale.isChecked())
        self._width.setEnabled(self._by_width.isChecked())

    async def _browse(self) -> None:
        if folder := await folder_to_use(self, "Choose the folder for the results", self._home):
            self._folder.setText(str(folder))

    def _plan_again(self) -> None:
        names = self._suffix.text(), self._format.currentData()
        request = _Request(self._inputs, self.folder, self._recursive.isChecked(), *names, self._replace.isChecked())

        async def plan() -> None:
            self.plan, summary = await self._context.tasks.in_thread(_planned, request)
            self.summary.setText(summary)
            self._start.setEnabled(bool(self.plan.outputs))
            self._start.setDefault(True)

        self._start.setEnabled(False)
        self._context.tasks.start(plan(), key=self)


def _planned(request: _Request) -> tuple[Plan, str]:
    """Return the plan, less the results that exist and are to stay, and some sentences that describe it."""
    try:
        plan = plan_folder(request.inputs, request.folder, request.recursive, request.suffix, request.image_format)
        existing = {source for source, output in plan.outputs.items() if output.exists()}
    except (CrispZoomError, OSError) as error:
        return Plan({}), printable(str(error))
    outputs = {source: path for source, path in plan.outputs.items() if request.replaces or source not in existing}
    sentences = ["There is nothing to enlarge."]
    for source, output in list(outputs.items())[:1]:
        example = f"{source.name} becomes {output.relative_to(request.folder.parent)}"
        sentences = [f"{counted(len(outputs), 'image')} to enlarge: {example}."]
    if existing:
        sentences.append(
            f"{counted(len(existing), 'existing result')} will be {'replaced' if request.replaces else 'kept'}."
        )
    if plan.renamed:
        sentences.append(f"{counted(len(plan.renamed), 'result')} will be numbered, since inputs share a name.")
    if plan.left_out:
        names = [folder.name for folder in plan.left_out[:_MOST_NAMED]] + ["…"] * (len(plan.left_out) > _MOST_NAMED)
        sentences.append(f"Subfolders left out: {', '.join(names)}.")
    return replace(plan, outputs=outputs), printable(" ".join([*sentences, *plan.refused[:1]]))

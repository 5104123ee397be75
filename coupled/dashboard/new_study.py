"""Upload two files, and fit a study."""

import tempfile
from itertools import count
from pathlib import Path
from typing import Any

import panel as pn
import panel_material_ui as mui

from coupled import limits
from coupled.dashboard.findings import downloads
from coupled.dashboard.parts import Task, View, Words, side_by_side
from coupled.errors import InputError
from coupled.io.headers import HeaderInDoubt
from coupled.io.selection import select
from coupled.io.tables import open_tables
from coupled.methods import METHODS
from coupled.study.job import Job
from coupled.study.running import run_study
from coupled.study.tasks import tasks
from coupled.tagging.reading import is_tagged_file

_AUTOMATIC = {"(automatic)": ""}
_CHUNK_BYTES = 5_000_000
_TOO_LARGE = (
    f"That file is over the limit of {limits.UPLOAD_BYTES // 10**6} MB. Use `coupled run` for it."
)


class _Upload(pn.viewable.Viewer):
    """One domain's file, and the choice of its columns."""

    def __init__(self, domain: str, about: str) -> None:
        super().__init__()
        self.path: Path | None = None
        self.folder = tempfile.TemporaryDirectory(prefix="coupled-upload-")
        self.file = mui.FileInput(
            label=f"Upload the {domain}", chunk_size=_CHUNK_BYTES, variant="outlined"
        )
        # The widget's own size check says nothing on the page, so we look at the chunks ourselves.
        widget: Any = self.file
        self._pass_on, widget._handle_msg = widget._handle_msg, self._screen
        self.text, self.label = (
            mui.Select(
                label=f"{domain.title()} {role} column", options=_AUTOMATIC, size="small", width=220
            )
            for role in ("text", "label")
        )
        self.message = Words(about, look="aside")
        self.file.param.watch(self._receive, "value", onlychanged=False)

    def _screen(self, message: dict[str, Any]) -> None:
        if message.get("total_chunks", 0) * _CHUNK_BYTES <= limits.UPLOAD_BYTES:
            self._pass_on(message)
        elif message["chunk"] == 1:
            self.path = None
            self.message.say(_TOO_LARGE, look="problem")

    def _receive(self, event: Any) -> None:
        if event.new is None:
            return
        self.path, columns = None, []
        try:
            path = Path(
                self.folder.name, Path(self.file.filename).name.lstrip(".")[-120:] or "upload"
            )
            path.write_bytes(event.new)
            if is_tagged_file(str(path)):
                self.path, found = path, f"{path.name}: tagged sentences."
            else:
                table = open_tables(path)[0]
                self.path, columns = path, [] if table.layout else table.columns
                found = str(select(table))
            self.message.say(found)
        except HeaderInDoubt as error:
            self.path, columns = path, list(error.choices)
            self.message.say(str(error), look="problem")
        except (InputError, OSError) as error:
            self.message.say(str(error), look="problem")
        for choice in (self.text, self.label):
            choice.param.update(options=_AUTOMATIC | {name: name for name in columns}, value="")

    def __panel__(self) -> pn.Column:
        return pn.Column(self.file, self.message, pn.Row(self.text, self.label), width=520)


class NewStudy(View):
    title = "New study"
    needs_study = False

    def build(self) -> list[Any]:
        self.source = _Upload(
            "source", "Texts with labels: a table such as CSV or xlsx, or tagged sentences."
        )
        self.target = _Upload(
            "target", "Texts to predict: a table, or one text a line. Labels are optional."
        )
        small = {"size": "small", "width": 170}
        self.options = {
            "task": mui.Select(
                label="Task", options=_AUTOMATIC | {task: task for task in tasks()}, **small
            ),
            "method": mui.Select(label="Method", options=list(METHODS), **small),
            "n_components": mui.TextInput(
                label="n_components", placeholder="100; tagging 200", **small
            ),
            "n_pivots": mui.TextInput(label="n_pivots", value=str(Job.n_pivots), **small),
        }
        fit, demo = mui.Button(label="Fit"), mui.Button(label="Run the demo", variant="outlined")
        self.task, self.results = Task(fit, demo), side_by_side()
        fit.on_click(lambda _: self.task.start(self._fit_uploads))
        demo.on_click(lambda _: self.task.start(self._fit))
        lead = (
            f"Fit a study on two files of up to {limits.UPLOAD_BYTES // 10**6} MB each, "
            "or on the generated "
            "demo. It is kept, with its texts, "
            f"in the folder “{self.state.home.name}” on this computer."
        )
        return [
            Words(lead, look="lead"),
            side_by_side(self.source, self.target),
            pn.Spacer(height=16),
            side_by_side(*self.options.values()),
            side_by_side(fit, demo),
            self.task,
            self.results,
        ]

    def _fit_uploads(self) -> str:
        source, target = self.source, self.target
        if not source.path or not target.path:
            raise InputError("Upload a readable source and target first.")
        columns = {"text_column": source.text, "label_column": source.label}
        columns |= {"target_text_column": target.text, "target_label_column": target.label}
        return self._fit(
            source=source.path,
            target=target.path,
            **{name: box.value for name, box in columns.items()},
        )

    def _fit(self, **settings: Any) -> str:
        settings |= {name: widget.value for name, widget in self.options.items()}
        folder = _new_folder(self.state.home, Job(**settings).slug)
        try:
            study = run_study(folder, report=True, **settings)
        finally:
            if not any(folder.iterdir()):
                folder.rmdir()
        self.results.objects = downloads(study)
        self.state.show(study)
        return " ".join([f"Done: the other views now show {folder.name}.", *study.facts["notes"]])


def _new_folder(home: Path, name: str) -> Path:
    for number in count(1):
        folder = home / (name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir(parents=True)
            break
        except FileExistsError:
            continue
    return folder

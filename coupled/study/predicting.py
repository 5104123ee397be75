"""Apply a saved model to a file, a batch at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from coupled import progress
from coupled.errors import InputError
from coupled.io.formats import suffix_of
from coupled.io.shards import TextFiles, in_batches
from coupled.io.spreadsheets import to_csv, unguarded
from coupled.storage import load
from coupled.study import entered
from coupled.study import folder as files
from coupled.study.outcomes import prediction_table
from coupled.study.study import read_facts
from coupled.tagging.files import retagged, to_conllu
from coupled.tagging.reading import read_sentences


def predict_file(
    model_path: Path, path: Path, text_column: list[str], id_column: str | None
) -> Iterator[str]:
    """The predictions as pieces of CSV, or of CoNLL-U for a tagger. The model may be a study."""
    folder = model_path if model_path.is_dir() else model_path.parent
    facts: dict[str, Any] = {"columns": {}, "settings": {}}
    if model_path.is_dir() or model_path.name in files.OURS and files.is_study(folder):
        files.settle(folder)
        facts = read_facts(folder)
    if facts.get("export") and facts["task"] == "tagging":
        raise InputError("The export of a tagger has no model. Use the study that it came from.")
    model = load(folder / files.MODEL if model_path.is_dir() else model_path)
    if not hasattr(model, "vectorise"):
        column = facts["settings"].get("tag_column") or "xpos"
        read = read_sentences(path, None, text_column, id_column, facts["columns"])
        tags, is_conllu = model.predict(read.words), path.is_file() and suffix_of(path) == ".conllu"
        yield (
            retagged(path, tags, column)
            if is_conllu
            else to_conllu(read.words, tags, column, read.ids)
        )
        return
    form = getattr(model.features_, "form", None)
    if form is None or not hasattr(model, "predict"):
        raise InputError(
            "Only a regressor, classifier or tagger fitted on text can be applied to a file."
        )

    done, with_ids, id_name = 0, False, None
    for selection in TextFiles(path, text_column, id_column, facts["columns"]).selections():
        if selection.table.form != form:
            raise InputError(
                f"The model reads {form}, but {path.name} holds {selection.table.form}."
            )
        if not done:
            progress.announce(str(selection))
            with_ids, id_name = bool(selection.id), selection.id
        for batch in in_batches(selection):
            texts, ids = [r.text for r in batch], [unguarded(r.id) for r in batch if with_ids]
            yield to_csv(
                prediction_table(model, texts, ids, id_name).assign(text=texts), header=not done
            )
            done += len(batch)
            progress.announce(f"Predicted {done:,} rows")


def check_output(out: Path, *inputs: Path) -> None:
    out = out.resolve()
    for path in inputs:
        if (
            out.is_relative_to(path.resolve())
            and not files.is_study(path)
            or out.exists()
            and out.samefile(path)
        ):
            raise InputError(f"--out would write over or into {path}. Give another file.")
    if out.is_dir() or files.is_study(out.parent) and out.name in (*files.OURS, entered.FILE):
        raise InputError(f"{out} is a folder, or a part of a study. Give another file.")

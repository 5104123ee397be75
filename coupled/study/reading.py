"""From a job's files or corpus names to its rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from coupled import limits, progress
from coupled.errors import InputError
from coupled.io.corpora import NAMES, Corpus, load_corpus
from coupled.io.decoding import check_size
from coupled.io.formats import suffix_of
from coupled.io.labels import LabelReader, task_of
from coupled.io.selection import USE_COLUMN, Record, Selection, select
from coupled.io.spreadsheets import unguarded
from coupled.io.tables import ONE_FILE_EACH, open_tables
from coupled.study.dataset import CHECK, TRAIN, Dataset, held_out_uses, text_keys
from coupled.study.job import Job, domain_name
from coupled.tagging.reading import common_tag_column, is_tagged_file, read_sentences


@dataclass
class _Side:
    """One domain as read. In a tagged one, `texts` and `tags` stand in for `records`."""

    records: list[Record] = field(default_factory=list)
    texts: list[Any] = field(default_factory=list)
    tags: list[Any] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    raw: list[Any] = field(default_factory=list)
    forms: set[str] = field(default_factory=set)
    columns: dict[str, Any] = field(default_factory=dict)
    one_file_each: bool = False
    notes: list[str] = field(default_factory=list)
    named: bool = False


def read_dataset(job: Job) -> Dataset:
    """Read the job's files. For tagging, this settles `job.tag_column`."""
    tagging = job.task == "tagging" or job.task is None and _is_tagged(job)
    if tagging and job.tag_column is None:
        paths = ([n for n in names if not _is_corpus(n)] for names in (job.source, job.target))
        job.tag_column = common_tag_column(*paths)
    source = _read(job, job.source, tagging, None)
    target = _read(job, job.target, tagging, source)
    if len(forms := source.forms | target.forms) > 1:
        raise InputError(f"The files hold different kinds of rows ({', '.join(sorted(forms))}).")
    notes, column = source.notes + target.notes, source.columns.get("label")
    if tagging:
        task, labels, target_labels = "tagging", source.tags, target.tags
        _check_tags(labels, target_labels, job)
    else:
        notes += _drop_labels_without_text(source) + _drop_labels_without_text(target)
        cells = [record.label for record in source.records]
        task = job.task or task_of(cells, "class" if source.one_file_each else column or "")
        reader = LabelReader(task, cells, is_sure=job.task is not None)
        labels, target_labels = reader.read(source.records), reader.read(target.records, True)
        notes += reader.notes[:10] + _range_notes(task, labels, target_labels)
    known = [row for row, label in enumerate(labels) if label is not None and source.texts[row]]
    if len(known) < 2:
        raise InputError(
            "The source has no labelled text. Check its columns, or give another file."
        )
    notes.append(_task_note(task, [labels[row] for row in known], job))
    if blank := sorted(set(range(len(labels))) - set(known)):
        places = "; ".join(source.records[row].place for row in blank[:3] if not tagging)
        notes.append(
            f"{len(blank):,} source rows have no label or no text, and are not trained on"
            + (f" (such as {places})." if places else ".")
        )

    if not any(target.texts):
        raise InputError("Every target text is empty. Check its columns, or give another file.")

    return Dataset(
        task=task,
        form=forms.pop(),
        source_name=domain_name(job.source),
        target_name=domain_name(job.target),
        texts=[source.texts[row] for row in known],
        labels=[labels[row] for row in known],
        source_raw=[t for t, y in zip(source.texts, labels, strict=True) if y is None] + source.raw,
        target=target.texts + target.raw,
        target_labels=target_labels + [None] * len(target.raw),
        uses=_uses(job, target, target_labels) + [""] * len(target.raw),
        n_listed=len(target.texts),
        ids=target.ids if any(target.ids) else [],
        columns=(target.columns or source.columns) | {"label": column},
        notes=notes,
    )


def _check_tags(source: list[Any], target: list[Any], job: Job) -> None:
    known, found = ([tag for tags in side if tags for tag in tags] for side in (source, target))
    if not known:
        column = str(job.tag_column).upper()
        raise InputError(f"The source has no {column} tags. Check the file, and --tag-column.")
    if 2 * sum(map(set(known).__contains__, found)) < len(found):
        raise InputError(
            f"Most of the target's tags, such as {min(set(found) - set(known))!r}, are not the "
            "source's. Use one tag set (see --tag-column), or give the target as raw text."
        )


def _range_notes(task: str, source: list[Any], target: list[Any]) -> list[str]:
    known = [label for label in source if label is not None]
    if task != "regression" or not known:
        return []
    low, high = min(known), max(known)
    n = sum(label is not None and not low <= label <= high for label in target)
    return [f"{n:,} target rows have labels outside the source's range. Is the scale the same?"] * (
        n > 0
    )


def _drop_labels_without_text(side: _Side) -> list[str]:
    """A row of totals, say, must not be trained on, scored on, or change the task."""
    places = [record.place for record in side.records if record.label.strip() and not record.text]
    side.records = [r if r.text else r._replace(label="") for r in side.records]
    if not places:
        return []
    return [f"{places[0]}: a label with no text is not used. Rows like it: {len(places):,}."]


def _is_tagged(job: Job) -> bool:
    first = job.source[0]
    if _is_corpus(first):
        return first in ("gum", "craft", "demo:news", "demo:biomedical")
    return not (job.text_column or job.label_column) and is_tagged_file(first)


def _is_corpus(name: str) -> bool:
    return not Path(name).exists() and (name in NAMES or bool(re.match(r"(amazon|demo)\S*:", name)))


def _read(job: Job, names: list[str], tagging: bool, source: _Side | None) -> _Side:
    """Read the source or, given that, the target."""
    side, characters = _Side(), 0
    for name in names:
        progress.announce(f"Reading {name}")
        if _is_corpus(name):
            _add_corpus(side, name, tagging, as_target=source is not None)
        elif tagging:
            text, id_column = (job.target_text_column, job.id_column) if source else ([], None)
            sentences = read_sentences(
                name, job.tag_column, text, id_column, {"text": job.text_column}
            )
            side.texts += sentences.words
            side.tags += sentences.tags
            side.ids += sentences.ids
            side.columns = side.columns or sentences.columns
            side.forms.add("tagged")
        else:
            for selection in _selections(job, name, side, source):
                for record in selection:
                    side.records.append(record)
                    side.texts.append(record.text)
                    side.ids.append(unguarded(record.id))
                    if (characters := characters + len(record.text)) > limits.FILE_BYTES:
                        raise InputError(
                            f"{name} holds too much text for memory. See --target-text."
                        )
    return side


def _selections(job: Job, name: str, side: _Side, source: _Side | None) -> Iterator[Selection]:
    check_size(name)
    if suffix_of(Path(name)) in (".conllu", ".conll"):
        raise InputError(f"{name} does not fit this task: pair tagged text with tagged text.")
    text, label, id_column = job.text_column, job.label_column, None
    usual: dict[str, Any] = {}
    if source:
        # The source's column names are tried on the target, but it need not have them.
        usual = source.columns or {"text": text, "label": label}
        text, label, id_column = job.target_text_column, job.target_label_column, job.id_column
    for table in open_tables(name, [*text, *filter(None, [label])], usual.get("text", [])):
        chosen = select(
            table, text, label, id_column, usual=side.columns or usual, needs_label=not source
        )
        if not side.forms or chosen.names != side.columns:
            side.notes.append(str(chosen))
            progress.announce(str(chosen))
            if source and not chosen.label and (other := select(table, chosen.text).label):
                side.notes.append(f"To read {other!r} as labels, set --target-label-column.")
                progress.announce(side.notes[-1])
        side.columns = side.columns or chosen.names
        side.forms.add(table.form)
        side.one_file_each = table.layout == ONE_FILE_EACH
        yield chosen


def _add_corpus(side: _Side, name: str, tagging: bool, as_target: bool) -> None:
    corpus = load_corpus(name)
    if (corpus.form == "tagged") != tagging:
        raise InputError(f"{name} does not fit this task: pair tagged text with tagged text.")
    if as_target:
        corpus = corpus.test_split()
        corpus = corpus if corpus.unlabelled else corpus.half_raw()
    if tagging:
        side.tags += corpus.labels
    else:
        side.records += [
            Record(name, t, f"{y:g}") for t, y in zip(corpus.texts, corpus.labels, strict=True)
        ]
    side.texts += corpus.texts
    side.ids += [""] * len(corpus.texts)
    side.raw += corpus.unlabelled
    side.forms.add(corpus.form)
    side.notes.append(f"{name}: {corpus.credit}.")
    side.named = True


def _uses(job: Job, target: _Side, labels: list[Any]) -> list[str]:
    labelled = [label is not None for label in labels]
    share = job.held_out
    if job.target_labels and not target.named:
        raise InputError("target_labels is for a named corpus. For a file, set held_out.")
    if target.named:
        if job.target_labels > sum(labelled):
            raise InputError(f"The target has only {sum(labelled):,} labels. Lower target_labels.")
        share = 1 - job.target_labels / max(sum(labelled), 1)
    uses = held_out_uses(target.texts, labelled, share, job.seed)
    for row, record in enumerate(target.records):
        if (use := record.use.strip().lower()) not in ("", TRAIN, CHECK):
            raise InputError(f"{record.place}: {USE_COLUMN} must be {TRAIN}, {CHECK} or blank.")
        uses[row] = uses[row] and (use or uses[row])
    return uses


def _task_note(task: str, labels: list[Any], job: Job) -> str:
    if task == "regression":
        about = f"numbers from {min(labels):.10g} to {max(labels):.10g}"
    elif task == "classification":
        classes = sorted(set(labels))
        if len(classes) == 1:
            raise InputError(
                f"The source has only one class, {classes[0]!r}. It needs at least two."
            )
        about = f"{len(classes)} classes" + f" ({', '.join(classes)})" * (len(classes) <= 12)
    else:
        about = f"{len({tag for tags in labels for tag in tags})} tags"
    note = f"The task is {task}: the labels are {about}."
    progress.announce(note if job.task or task == "tagging" else f"{note} Set --task to change it.")
    return note


def read_corpus(path: str) -> Corpus:
    """A labelled file as a corpus for experiments."""
    data = read_dataset(Job(source=path, target=path))
    corpus = Corpus(
        data.source_name,
        data.texts,
        data.labels,
        data.source_raw,
        form=data.form,
        credit="Your file",
    )
    if data.task == "tagging":
        corpus.documents = [row // 20 for row in range(len(data.texts))]
        return corpus
    # A repeat could land in both the training and the test rows of a draw.
    firsts = list({key: row for row, key in enumerate(text_keys(data.texts))}.values())
    return replace(
        corpus, texts=[data.texts[row] for row in firsts], labels=np.array(data.labels)[firsts]
    )

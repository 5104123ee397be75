"""Sentences from CoNLL-U, CoNLL columns, `word/TAG` lines and plain lines."""

import os
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from coupled.errors import InputError
from coupled.io.decoding import open_text, read_text
from coupled.io.formats import suffix_of
from coupled.io.tables import files_in

COLUMNS = {"xpos": 4, "upos": 3}

_SAMPLE_CHARACTERS = 200_000
_ID = re.compile(r"[0-9]{1,9}(?:[-.][0-9]{1,9})?")
_COMMENT = re.compile(r"#\s*[\w.: ]+ = |#\s*new(?:doc|par)\b|-DOCSTART-")
_WORD_AND_TAG = re.compile(r"(.+)(?<!\\)/([^/]+)")
_HEADER = re.compile(r"(id\s+)?(word|token|form)s?\s+(lemma\s+)?([ux]?pos|tag|label)s?\b", re.I)
_QUOTED = re.compile(r'"((?:[^"]|"")+)"')
_RULE = re.compile(r"^ *={4,} *$", re.MULTILINE)
_TREEBANK_MARKUP = re.compile(r"[\[\]]|={4,}")
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff][\u3099\u309a]?)")
_WIDE_PUNCTUATION = re.compile("([、。，！？；：（）「」『』《》])")


class _Line(NamedTuple):
    number: int
    text: str


class _Sentence(NamedTuple):
    line: int
    words: list[str]
    tags: dict[str, list[str]]
    """By column; "_" stands for no tag."""


class _Malformed(Exception):
    """A line's number, and what is wrong with it."""


def read_tagged(
    path: str | os.PathLike, *, column: str | None = None
) -> tuple[list[list[str]], list[list[str] | None]]:
    """The sentences of a file or folder, and their tags (None for a sentence without them).

    `column` chooses between CoNLL-U's "xpos" and "upos". By default it is XPOS, unless more
    sentences have UPOS. A sentence with only some of its tags counts as untagged, with a warning.
    """
    if column is not None:
        _check_column(column)
    found = [(file, sentence) for file in _files(Path(path)) for sentence in _read(file)]
    if not found:
        raise InputError(f"{path} holds no sentences.")
    column = column or _fuller_column([sentence for _, sentence in found])
    partial = [(f, s) for f, s in found if 0 < s.tags[column].count("_") < len(s.words)]
    if partial:
        file, first = partial[0]
        warnings.warn(
            f"{len(partial):,} sentence(s) lack some of their tags and are read as untagged. "
            f"The first is in {file.name}, line {first.line}.",
            stacklevel=2,
        )
    tags = [None if "_" in s.tags[column] else s.tags[column] for _, s in found]
    return [sentence.words for _, sentence in found], tags


def tagged_shares(path: str | os.PathLike) -> dict[str, float]:
    """For each column, the share of sentences with tags in a file, or in a folder's first file."""
    sentences = _read(_files(Path(path))[0])
    return {
        name: sum("_" not in s.tags[name] for s in sentences) / max(len(sentences), 1)
        for name in COLUMNS
    }


def looks_tagged(path: str | os.PathLike) -> bool:
    """Whether a file, or a folder's first file, opens in one of the three tagged forms."""
    try:
        file = _files(Path(path))[0]
        with open_text(file) as stream:
            return _parser(file, stream.read(_SAMPLE_CHARACTERS)) is not _plain
    except _Malformed:
        return True  # reading it will say what is wrong
    except InputError:
        return False


def split_words(text: str) -> list[str]:
    """Split at spaces, and split punctuation off the ends of words.

    A sentence whose last full stop stands alone is taken as split already. Chinese or Japanese
    without any space is split into characters; segment it first for real words.
    """
    pieces = text.split()
    if pieces[-1:] == ["."]:
        return pieces
    if len(pieces) == 1:
        text = _UNSPACED.sub(r" \1 ", text)
    return [word for piece in _WIDE_PUNCTUATION.sub(r" \1 ", text).split() for word in _peel(piece)]


def to_conllu(
    sentences: Sequence[Sequence[str]],
    tags: Sequence[Sequence[str] | None],
    column: str = "xpos",
    ids: Sequence[str] = (),
) -> str:
    """CoNLL-U text with the tags in `column`. The format has no place for an empty sentence."""
    _check_column(column)
    lines = []
    for number, (words, labels) in enumerate(zip(sentences, tags, strict=True), 1):
        if len(words) == 0:
            continue
        forms = [" ".join(word.split()) or "_" for word in words]
        name = "_".join(ids[number - 1].split()) if ids else ""
        lines += [f"# sent_id = {name or number}", f"# text = {' '.join(forms)}"]
        for position, form in enumerate(forms):
            fields = [str(position + 1), form, *"_" * 8]
            if labels is not None:
                fields[COLUMNS[column]] = _field(labels[position])
            lines.append("\t".join(fields))
        lines.append("")
    return "".join(f"{line}\n" for line in lines)


def retagged(path: Path, tags: Sequence[Sequence[str]], column: str) -> str:
    """A CoNLL-U file that `read_tagged` has accepted, with only the tags in `column` replaced."""
    text, remaining = read_text(path), chain.from_iterable(tags)
    lines = text.split("\n")
    for number, line in chain.from_iterable(_blocks(text)):
        if (fields := _conllu_fields(line))[0].isdigit():
            fields[COLUMNS[column]] = _field(next(remaining))
            lines[number - 1] = "\t".join(fields)
    return "\n".join(lines).rstrip() + "\n\n"


def _field(tag: object) -> str:
    return "_".join(str(tag).split()) or "_"


def _conllu_fields(line: str) -> list[str]:
    return line.rstrip().split("\t") if "\t" in line else line.split()


def _check_column(column: str) -> None:
    if column not in COLUMNS:
        raise InputError(f"There is no tag column {column!r}. Choose xpos or upos.")


def _fuller_column(sentences: list[_Sentence]) -> str:
    return max(COLUMNS, key=lambda name: sum("_" not in s.tags[name] for s in sentences))


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = files_in(path)
    if not files:
        raise InputError(f"The folder {path} holds no files of sentences.")
    # A treebank's folder also holds statistics, and the same sentences as plain text.
    return [file for file in files if suffix_of(file) == ".conllu"] or files


def _read(file: Path) -> list[_Sentence]:
    text = read_text(file)
    try:
        return list(_parser(file, text[:_SAMPLE_CHARACTERS])(text))
    except _Malformed as error:
        raise InputError(f"{file.name}, line {error.args[0]}: {error.args[1]}") from None


def _blocks(text: str) -> Iterator[list[_Line]]:
    """Runs of lines between blank ones, without comments."""
    lines = (_Line(n, line.strip(" \ufeff\x1a")) for n, line in enumerate(text.split("\n"), 1))
    for filled, run in groupby(lines, lambda line: bool(line.text.strip())):
        if filled and (block := [line for line in run if not _COMMENT.match(line.text)]):
            yield block


def _fields(line: str) -> list[str]:
    if "\t" not in line:
        return line.split()
    fields = filter(None, map(str.strip, line.split("\t")))
    # A spreadsheet quotes the fields that hold commas or quotes.
    return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(f)) else f for f in fields]


def _parser(file: Path, sample: str) -> Callable[[str], Iterator[_Sentence]]:
    """Judge the form by most lines, so that a few bad ones are errors and not another form."""
    suffix = suffix_of(file)
    if suffix == ".conllu":
        return _conllu
    blocks = list(_blocks(sample))
    rows = [_fields(line.text) for block in blocks for line in block if line.text[0] != "#"]
    if not rows or suffix in (".csv", ".json", ".jsonl"):
        return _plain
    width = Counter(map(len, rows)).most_common(1)[0][0]
    usual = [row for row in rows if len(row) == width]
    numbered = _mostly([bool(_ID.fullmatch(row[0])) for row in usual])
    if width == 10 and numbered and _mostly([len(row[1].split()) < 4 for row in usual]):
        return _conllu

    tokens = [token for row in rows for token in row if not _TREEBANK_MARKUP.fullmatch(token)]
    pairs = [_WORD_AND_TAG.fullmatch(token) for token in tokens]
    if _mostly([bool(pair) and "://" not in pair[0] for pair in pairs]):  # type: ignore[index]
        return _slashed

    word = int(numbered and width > 2)
    tag = next((i for i in range(word + 1, width) if not _lemmas(usual, word, i)), word + 1)
    tabbed = _mostly(["\t" in line.text for block in blocks for line in block])
    short = _mostly([len(split_words(row[word])) == 1 for row in usual])
    in_blocks = len(blocks) > 1 and len(rows) >= 1.5 * len(blocks)
    as_columns = short and (tabbed or len(usual) > 0.7 * len(rows))
    if width == 1:
        as_columns &= in_blocks
    else:
        words, tags = ([row[at] for row in usual] for at in (word, tag))
        single = _mostly([len(tag.split()) == 1 for tag in tags])
        repeated = len(set(tags)) <= len(tags) / 2 and len(usual) > 0.9 * len(rows)
        as_columns &= single and (_capitals(tags) or (in_blocks and (tabbed or repeated)))
        swapped = _capitals(words) and not _capitals(tags) and len(set(words)) < len(set(tags))
        if swapped and single and in_blocks:
            mend = "the tags seem to come before the words. Put each word first, then its tag."
            raise _Malformed(blocks[0][0].number, mend)
    if as_columns or suffix == ".conll":
        return lambda text: _columns(text, width, word, tag, tabbed)
    return _plain


def _lemmas(rows: list[list[str]], word: int, column: int) -> bool:
    """Whether a column mostly repeats how the words begin, or is empty."""
    return _mostly([row[column].lower()[:3] in ("_", row[word].lower()[:3]) for row in rows])


def _capitals(values: list[str]) -> bool:
    return _mostly([value.isupper() for value in values if any(map(str.isalpha, value))])


def _mostly(votes: list[bool]) -> bool:
    return 2 * sum(votes) > len(votes)


def _conllu(text: str) -> Iterator[_Sentence]:
    for block in _blocks(text):
        rows: list[list[str]] = []
        for number, line in block:
            if line.startswith("#"):
                continue
            fields = _conllu_fields(line)
            if len(fields) != 10 or not all(field.strip() for field in fields):
                filled = sum(bool(field.strip()) for field in fields)
                raise _Malformed(
                    number,
                    f"CoNLL-U has 10 fields between tabs, and this line fills {filled} of "
                    f"{len(fields)}. Write _ in an empty field, and # before a comment.",
                )
            if not _ID.fullmatch(fields[0]):
                raise _Malformed(number, f"{fields[0][:20]!r} is not an ID like 3, 3-4 or 3.1.")
            if not fields[0].isdigit():  # a multiword range or an empty node
                continue
            if int(fields[0]) != len(rows) + 1:
                raise _Malformed(
                    number,
                    f"word {fields[0]} comes where word {len(rows) + 1} belongs. Number each "
                    "sentence from 1, and leave a blank line after it.",
                )
            rows.append(fields)
        if rows:
            tags = {name: [row[at].strip() for row in rows] for name, at in COLUMNS.items()}
            yield _Sentence(block[0].number, [row[1].strip() for row in rows], tags)


def _columns(text: str, width: int, word: int, tag: int, tabbed: bool) -> Iterator[_Sentence]:
    for position, block in enumerate(_blocks(text)):
        rows: list[list[str]] = []
        has_header = position == 0 and _HEADER.match(" ".join(_fields(block[0].text)))
        for number, line in block[1:] if has_header else block:
            fields = _fields(line)
            unlike_a_word = len(fields) != width or (tabbed and "\t" not in line)
            if line.startswith("#") and not rows and unlike_a_word:
                continue
            if len(fields) != width:
                raise _Malformed(
                    number,
                    f"there are {len(fields)} column(s) where most lines have {width}. Give each "
                    "word a line of its own, and its tag after a tab or space.",
                )
            rows.append([*fields, "_"])
        if rows:
            yield _sentence(block[0].number, [(row[word], row[tag]) for row in rows])


def _slashed(text: str) -> Iterator[_Sentence]:
    # A sentence runs over several lines where noun phrases are bracketed, as in the Penn Treebank's
    # .pos files, and where each word has a line of its own.
    blocks = list(_blocks(_RULE.sub("", text)))
    bracketed = re.search(r"^\[ \S+/\S+ .*\] *$", text, re.MULTILINE)
    word_a_line = len(blocks) > 1 and _mostly([" " not in line.text for b in blocks for line in b])
    for block in blocks:
        for lines in [block] if bracketed or word_a_line else [[line] for line in block]:
            pairs = []
            for number, line in lines:
                for token in line.split():
                    if pair := _WORD_AND_TAG.fullmatch(token):
                        pairs.append((pair[1].replace("\\/", "/"), pair[2]))
                    elif not _TREEBANK_MARKUP.fullmatch(token):
                        raise _Malformed(number, f"{token[:40]!r} has no tag. Write word/TAG.")
            if pairs:
                yield _sentence(lines[0].number, pairs)


def _plain(text: str) -> Iterator[_Sentence]:
    for number, line in enumerate(text.split("\n"), 1):
        if words := split_words(line):
            yield _sentence(number, [(word, "_") for word in words])


def _sentence(line: int, pairs: list[tuple[str, str]]) -> _Sentence:
    words, tags = map(list, zip(*pairs, strict=True))
    return _Sentence(line, words, dict.fromkeys(COLUMNS, tags))


def _peel(piece: str) -> list[str]:
    if piece.isalnum():
        return [piece]
    inner = [i for i, letter in enumerate(piece) if unicodedata.category(letter)[0] not in "PS"]
    start, end = (inner[0], inner[-1] + 1) if inner else (0, 0)
    if piece[end : end + 1] == "." and re.fullmatch(
        r"([^\W\d]{1,2}\.){2,}", piece[start : end + 1]
    ):
        end += 1  # an abbreviation
    before, after = (["".join(run) for _, run in groupby(s)] for s in (piece[:start], piece[end:]))
    return [word for word in (*before, piece[start:end], *after) if word]

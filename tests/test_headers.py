"""Telling titles, headers and data apart, so that no text is lost, cut or invented."""

import pytest

from coupled import InputError
from coupled.io.selection import select
from coupled.io.tables import open_tables

TEXTS = [
    "This pan warped on the very first day of use",
    "Sturdy and it heats evenly",
    "The lid leaks all over the stove",
    "Good value for the money",
    "Would not buy it again",
    "My mother loves it",
]
WITH_COMMAS = ["Gut, aber viel zu teuer für mich.", "Schlecht, leider", "Na ja, geht so, oder"]
CHINESE = ["这个锅非常好用我很喜欢它", "盖子漏水,不推荐", "质量一般", "太贵了,不值,别买"]
STARS, CLASSES = "151415", ["bad", "good"] * 3


def rows(*columns, mark=","):
    return [mark.join(map(str, cells)) for cells in zip(*columns, strict=True)]


def texts_of(folder, lines, name="a.csv", named=(), usual=()):
    (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    table = open_tables(folder / name, named, usual)[0]
    return [record.text for record in select(table, named)]


RATED, DATES = rows(TEXTS, STARS), [f"2024-03-0{day} 10:15" for day in range(1, 7)]
ABOVE_THE_TEXTS = {
    "unknown names": ["Kommentar,Note", *RATED],
    "unknown names, no regular column": [
        "Name,Kommentar",
        *rows("ABCDEF", [f'"{text}"' for text in TEXTS]),
    ],
    "no header": RATED,
    "no header, classes": rows(TEXTS, CLASSES),
    "no header, a rare class first": rows(TEXTS, ["good", "so-so", "bad", "good", "bad", "bad"]),
    "a title and no header": ["Kitchen", *RATED],
    "spaces after commas": ["Kommentar, Note", *rows(TEXTS, STARS, mark=", ")],
    "a year as a name": ["id,text,2023", *rows(range(6), TEXTS, STARS)],
    "a pandas series": [",0", *rows(range(6), TEXTS)],
    "a pandas series, no index": ["0", *TEXTS],
    "a pandas frame": [",0,1", *rows(range(6), TEXTS, STARS)],
    "a pandas index": [",Kommentar", *rows(range(6), TEXTS)],
    "a class called Y": [",Kommentar,Kauf", *rows(range(6), TEXTS, "YNYNYN")],
    "a class called Y, no header": rows(TEXTS, "YNYNYN"),
    "a class called feedback": rows(TEXTS, ["feedback", "comment"] * 3),
    "a survey": [
        "Timestamp,Please tell us what you thought of the pan.,Rate it",
        *rows(DATES, TEXTS, STARS),
    ],
    "wordy classes": [
        "Tell us what you thought,Antwort",
        *rows(TEXTS, ["Neither good nor bad", "Very good"] * 3),
    ],
    "an optional question": ["What did you think of the new pan? (optional),Note", *RATED],
    "Qualtrics": [
        "Q1,Q2",
        "Tell us what you thought,Rate it",
        '"{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"',
        *RATED,
    ],
    "a dated title": ["Export vom;01.03.2024", "", "Kommentar;Note", *rows(TEXTS, STARS, mark=";")],
    "a dated title, no gap": ["Export vom,01.03.2024", "Kommentar,Note", *RATED],
    "a title of two words": ["Topic,Kitchen", "", "Kommentar,Note", *RATED],
    "a title with a count": ["Rows,6", "text,stars", *RATED],
    "a usual name as title": ["Feedback", "Antwort,Note", *RATED],
    "a title over one column": ["Reviews of our pans in March", "Review", *TEXTS],
    "a title over an unknown name": ["Export 01.03.2024", "", "Kommentar", *TEXTS],
    "a gap under the header": ["Kommentar,Note", "", *RATED],
    "gaps between all rows": [f"{line}\n" for line in ["Kommentar,Note", *RATED]],
}


@pytest.mark.parametrize("case", ABOVE_THE_TEXTS)
def test_whatever_stands_above_the_texts(case, tmp_path):
    assert texts_of(tmp_path, ABOVE_THE_TEXTS[case]) == TEXTS


@pytest.mark.parametrize(
    ("name", "header", "texts"),
    [
        ("a.csv", ["Kommentar"], WITH_COMMAS),
        ("a.csv", [], WITH_COMMAS),
        ("a.csv", [], [*TEXTS[:2], *WITH_COMMAS]),
        ("a.csv", ["text"], ["It cost 1,000, sadly", "Fine pan"]),
        ("a.csv", ["text"], [f"{text}, really" for text in TEXTS]),
        ("a.csv", [], CHINESE),
        ("a.csv", ["评论内容"], CHINESE),
        ("a.csv", [], ["It broke on the first day.", "Comment", *TEXTS]),
        ("a.csv", [], ["Does it fit an oven?", "Is the lid glass?", "How heavy is it?"]),
        ("a.txt", ["review"], [*WITH_COMMAS, '"Bad" pan']),
        ("a.txt", [], ["Great pan", "No answer to my email, text, or call", "It leaks, sadly"]),
        ("a.txt", [], ["Great pan", "Text", "Terrible lid"]),
    ],
)
def test_a_lone_column_is_kept_whole(name, header, texts, tmp_path):
    assert texts_of(tmp_path, header + texts, name, usual=["text"]) == texts


def test_ids_and_decimal_commas_without_a_header(tmp_path):
    assert texts_of(tmp_path, rows([f"R000{i}" for i in range(6)], TEXTS)) == TEXTS
    texts = [f"Well, {text}" for text in TEXTS]
    assert texts_of(tmp_path, rows(texts, [f"{y},5" for y in STARS], mark=";")) == texts


@pytest.mark.parametrize("mark", ";\t")
def test_commas_in_every_text_do_not_outvote_the_header(mark, tmp_path):
    texts = [f"Well, {text}, I say, truly" for text in TEXTS]
    assert (
        texts_of(tmp_path, ["Pans", f"Nr{mark}Kommentar", *rows(range(6), texts, mark=mark)])
        == texts
    )


@pytest.mark.parametrize(
    ("lines", "column"),
    [
        (["Feedback", "Antwort", *TEXTS], "antwort"),
        (["Topic,Kitchen", "Kommentar,Note", *RATED], "Kommentar"),
        (["All in all, how was it?", *TEXTS], "All in all, how was it?"),
        (["text,2023", *RATED], "text"),
    ],
)
def test_the_row_with_the_named_column_is_the_header(lines, column, tmp_path):
    assert texts_of(tmp_path, lines, named=[column]) == TEXTS


@pytest.mark.parametrize(
    "lines",
    [
        ["Great little pan", *TEXTS],
        rows(TEXTS[1:], "ABCDE"),
        ["What did you think of the pan?", *TEXTS],
        ["Please tell us what you thought of the pan.,Note", *RATED],
    ],
)
def test_a_doubtful_header_is_asked_about(lines, tmp_path):
    with pytest.raises(InputError, match="row 1: is this a header or a text"):
        texts_of(tmp_path, lines)
    assert len(texts_of(tmp_path, lines, named=["column 1"])) == len(lines)


def test_naming_a_column_of_plain_lines(tmp_path):
    with pytest.raises(InputError, match="no text column 'review', as it has no header"):
        texts_of(tmp_path, TEXTS, "a.txt", named=["review"])

import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coupled.errors import InputError
from coupled.tagging.conllu import to_conllu
from coupled.tagging.files import read_tagged
from coupled.tagging.forms import looks_tagged
from coupled.tagging.splitting import Splitter

WORDS = [
    ["The", "café", "sold", "1,200", "rolls", "."],
    ["#", "3", "said", '"', "and/or", '"', "."],
    ["The", "rolls", "cost", "less", "."],
]
TAGS = [
    ["DT", "NN", "VBD", "CD", "NNS", "."],
    ["#", "CD", "VBD", "``", "CC", "''", "."],
    ["DT", "NNS", "VBD", "JJR", "."],
]
quick = settings(derandomize=True, max_examples=100, deadline=None, database=None)


def laid_out(token, between="\n", after="\n\n", words=WORDS, tags=TAGS):
    """A file's text, with `token` formatting (or making) each word's entry."""
    make = token.format if isinstance(token, str) else token
    return "".join(
        between.join(make(i=i, w=w, t=t) for i, (w, t) in enumerate(zip(*pair, strict=True), 1))
        + after
        for pair in zip(words, tags, strict=True)
    )


def quoted(i, w, t):
    return "\t".join('"' + field.replace('"', '""') + '"' for field in (w, t))


@pytest.fixture(scope="module")
def write(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tagged")

    def write(text, name="sample.txt", encoding="utf-8"):
        (folder / name).write_bytes(text.encode(encoding))
        return folder / name

    return write


FORMS = {
    "CoNLL-U": to_conllu(WORDS, TAGS),
    "CoNLL-U with UPOS alone": to_conllu(WORDS, TAGS, "upos"),
    "tabs": laid_out("{w}\t{t}"),
    "spaces and chunks": "-DOCSTART- -X- O\n\n" + laid_out("{w} {t} O"),
    "numbered": laid_out("{i}\t{w}\t{t}"),
    "lemmas before tags": laid_out("{i}\t{w}\t{w}\t_\t{t}\t_"),
    "a header": "Word\tPOS\n" + laid_out("{w}\t{t}"),
    "a comment of two words": "# doc1\n" + laid_out("{w}\t{t}"),
    "quoted by a spreadsheet": laid_out(quoted),
    "word/TAG": laid_out("{w}/{t}", " ", "\n"),
    "word/TAG, a word a line": laid_out("{w}/{t}", "\n", "\n====================\n"),
    "word/TAG, bracketed": laid_out("[ {w}/{t} ]", "\n", "\n\n======\n\n").replace("d/o", "d\\/o"),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", " \r\n")]
)
def test_every_form_gives_the_same_sentences(write, form, encoding, newline):
    path = write(FORMS[form].replace("\n", newline), encoding=encoding)
    assert looks_tagged(path)
    assert read_tagged(path) == (WORDS, TAGS)


def test_conllu_skips_comments_ranges_and_empty_nodes(write):
    rows = ["1-2 du _ _ _", "1 de _ ADP P", "2 le _ DET D", "2.1 va _ VERB V", "3 10~000 _ NUM N"]
    lines = [row.replace(" ", "\t").replace("~", " ") + "\t_" * 5 for row in rows]
    path = write("\n".join(["# any remark", *lines]), "sample.conllu")
    assert read_tagged(path) == ([["de", "le", "10 000"]], [["P", "D", "N"]])
    assert read_tagged(path, column="upos")[1] == [["ADP", "DET", "NUM"]]


def test_a_partly_tagged_sentence_is_untagged_with_a_warning(write):
    path = write(to_conllu([["a", "b"], ["c"]], [["X", "_"], ["Y"]]))
    with pytest.warns(UserWarning, match="sample.txt, line 3"):
        assert read_tagged(path)[1] == [None, ["Y"]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FORMS["CoNLL-U"].replace("café\t_", "café"), "line 4: CoNLL-U has 10 fields"),
        (FORMS["CoNLL-U"].replace("2\tcafé", "b\tcafé"), "line 4: 'b' is not an ID"),
        (FORMS["CoNLL-U"].replace("\n\n", "\n"), "line 11: word 1 comes where word 7"),
        (FORMS["tabs"].replace("sold\tVBD", "sold"), "line 3: there are 1 column"),
        (FORMS["word/TAG"].replace("said/VBD", "said"), "line 2: 'said' has no tag"),
        (laid_out("{t}\t{w}"), "line 1: the tags seem to come before the words"),
    ],
)
def test_a_malformed_line_is_named(write, text, message):
    assert looks_tagged(write(text))
    with pytest.raises(InputError, match=f"sample.txt, {message}"):
        read_tagged(write(text))


@pytest.mark.parametrize(
    "text",
    [
        "Cells grew.\nSee http://a.org/b and/or ask.\n",
        "Dogs bark\nCats sleep\n\nBirds sing\nFish swim\n",
        "id\tOne whole sentence.\nid\tAnother one here.\n",
    ],
)
def test_plain_lines_are_not_taken_for_tags(write, text):
    assert not looks_tagged(write(text))
    assert read_tagged(write(text))[1] == [None] * len(list(filter(None, text.split("\n"))))


def test_a_treebank_folder_is_read_for_its_conllu_alone(tmp_path):
    (tmp_path / "a.conllu").write_text(to_conllu(WORDS[:1], TAGS[:1]), encoding="utf-8")
    (tmp_path / "b.conllu.gz").write_bytes(gzip.compress(to_conllu(WORDS[1:], TAGS[1:]).encode()))
    (tmp_path / "a.txt").write_text("The same sentences again.")
    assert read_tagged(tmp_path) == (WORDS, TAGS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("It costs 4.5 (e.g. here), no?", "It costs 4.5 ( e.g. here ) , no ?"),
        ("Dr. Ames left .", "Dr. Ames left ."),
        ("猫が好き。", "猫 が 好 き 。"),
    ],
)
def test_split_words(text, words):
    assert Splitter().split(text) == words.split()


word = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)
tag = st.sampled_from(["NN", "PRP$", "-LRB-", "#", "名詞"])


@quick
@given(st.lists(st.lists(st.tuples(word, tag), min_size=1, max_size=5), min_size=1, max_size=4))
def test_conllu_round_trip(write, sentences):
    words, tags = ([[pair[at] for pair in sentence] for sentence in sentences] for at in (0, 1))
    path = write(to_conllu(words, tags), "any.conllu", "utf-8-sig")
    assert read_tagged(path) == (words, tags)


@quick
@pytest.mark.filterwarnings("ignore:.*lack some of their tags")
@given(
    st.sampled_from(list(FORMS.values())),
    st.lists(st.tuples(st.integers(0, 400), st.integers(0, 60), st.text('\t\n /#_"1a['))),
)
def test_a_damaged_file_is_read_whole_or_refused(write, text, edits):
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    try:
        sentences, tags = read_tagged(write(text))
    except InputError:
        return
    for words, labels in zip(sentences, tags, strict=True):
        assert words and all(words)
        assert labels is None or (len(labels) == len(words) and all(labels))

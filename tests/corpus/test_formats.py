import gzip

import pytest
from corpus.reading import fault, jsonl, read, wet

from morphray.pipeline.corpus import BadFileError


def test_bad_json_lines_are_rejected_alone(tmp_path):
    bad = [
        (b'{"text": "Ter', "malformed"),
        (b'["Tere."]', "malformed"),
        (b"[" * 5000, "malformed"),
        (b'{"text": "a"}{"text": "b"}', "malformed"),
        (b'{"text": "\xf5un"}', "bad-bytes"),
        (b'{"text": "\xed\xa0\x80"}', "bad-bytes"),
        (rb'{"text": "\ud83d"}', "lone-surrogate"),
        (rb'{"text": "\ud83d\u0041"}', "lone-surrogate"),
        (b'{"text": null}', "missing-text"),
        (b'{"text": 7}', "missing-text"),
        (b"{}", "missing-text"),
    ]
    good = rb'{"text": "\ud83d\ude00\u0000"}'
    (tmp_path / "a.jsonl").write_bytes(b"\n".join([*(line for line, _ in bad), good]))
    result = read(tmp_path)

    assert result.texts == ["😀\0"]
    assert [(reject.raw, reject.reason) for reject in result.rejects] == bad
    assert [reject.position for reject in result.rejects] == list(range(1, len(bad) + 1))


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        ("block", {"a.txt:2": " Üks\nkaks ", "a.txt:5": "kolm"}),
        ("line", {"a.txt:2": " Üks", "a.txt:3": "kaks ", "a.txt:5": "kolm"}),
        ("file", {"a.txt:2": " Üks\nkaks \n\nkolm"}),
    ],
)
def test_what_a_plain_text_document_is(tmp_path, document, expected):
    (tmp_path / "a.txt").write_text("\n Üks\nkaks \n\nkolm\n")
    assert {row["id"]: row["text"] for row in read(tmp_path, document=document).rows} == expected


def row(number, form, misc="_"):
    return "\t".join([str(number), form, *"_" * 7, misc])


def test_conllu_keeps_tokens_and_comments(tmp_path):
    first = [
        row("1-2", "Im"),
        row(1, "In"),
        row(2, "dem"),
        row(3, "😀", "SpaceAfter=No"),
        row(3.1, "x"),
        row(4, "."),
    ]
    lines = [
        "# global.columns = x",
        "# newdoc id = d1",
        "",
        "# text_id = 7",
        *first,
        "",
        "# newpar",
        row(1, "10 000"),
    ]
    lines += ["", "# newdoc", "1\tkaputt", "", "# newdoc id = d3", row(1, "Ja"), "", row(1, "Nein")]
    (tmp_path / "a.conllu").write_text("\n".join(lines))
    (tmp_path / "b.txt").write_text("Ohne Token.")
    result = read(tmp_path)
    document = result.rows[0]

    assert result.texts == ["Im 😀.\n10 000", "Ja Nein", "Ohne Token."]
    assert [[tuple(word.values()) for word in sentence] for sentence in result.tokens[0]] == [
        [("In", 0, 2), ("dem", 0, 2), ("😀", 3, 4), (".", 4, 5)],
        [("10 000", 6, 12)],
    ]
    assert result.tokens[2] is None
    assert document["id"] == "d1"
    assert document["comments"] == [
        ["# global.columns = x", "# newdoc id = d1", "# text_id = 7"],
        ["# newpar"],
    ]
    assert document["conllu_rows"][0] == first
    assert result.faults == [(15, "malformed")]
    assert "line 16" in result.rejects[0].detail


@pytest.mark.parametrize(("head", "texts", "line"), [("#", ["Ja", "Nein"], 4), ("# newdoc", [], 1)])
def test_a_bad_row_costs_its_sentence_unless_the_file_marks_documents(tmp_path, head, texts, line):
    (tmp_path / "a.conllu").write_text("\n".join([head, row(1, "Ja"), "", "1\tkaputt", "", row(1, "Nein")]))
    result = read(tmp_path)
    assert (result.texts, result.faults) == (texts, [(line, "malformed")])
    assert "line 4" in result.rejects[0].detail


@pytest.mark.parametrize("head", ["", "# newdoc\n"])
def test_long_conllu_is_cut_between_sentences(tmp_path, head):
    (tmp_path / "a.conllu").write_text(
        head + "".join(f"{row(1, str(n))}\n{row(2, '.')}\n\n" for n in range(100))
    )
    result = read(tmp_path, max_document_bytes=500)

    assert len(result.texts) > 5
    assert " ".join(result.texts) == " ".join(f"{n} ." for n in range(100))
    assert all(len(sentence) == 2 for document in result.tokens for sentence in document)


def test_wet(tmp_path):
    texts = ["Tere.\n\nWARC/1.0\n", "x" * 99, "Õun"]
    (tmp_path / "a.warc.wet.gz").write_bytes(gzip.compress(wet(texts)))
    result = read(tmp_path, max_document_bytes=50)
    assert (result.texts, result.faults) == (texts[::2], [(2, "too-large")])
    assert result.rows[1] == {
        "id": "<urn:2>",
        "text": "Õun",
        "url": "http://a.ee/2",
        "date": "2024-01-02",
        "extra": None,
    }


def test_a_wet_record_that_is_cut_or_mismeasured_is_damage(tmp_path):
    whole = wet(["Tere.", "Head aega."])
    cuts = [whole[:length] for length in range(whole.rindex(b"WARC/") + 1, len(whole) - 4, 7)]
    for content in [*cuts, whole.replace(b"Length: 5", b"Length: 3")]:
        (tmp_path / "a.wet").write_bytes(content)
        assert fault(tmp_path) == ("a.wet", "damaged")


def test_a_leipzig_download(tmp_path):
    (tmp_path / "est_10K-sentences.txt").write_text(
        "".join(f'{n}\t"Lause {n}.\n' for n in range(1, 10)) + "Muu"
    )
    for table in ("words", "sources", "inv_w", "co_n", "meta"):
        (tmp_path / f"est_10K-{table}.txt").write_text("1\tja\t9\n")
    result = read(tmp_path)
    assert [(row["id"], row["text"]) for row in result.rows] == [
        (str(n), f'"Lause {n}.') for n in range(1, 10)
    ]
    assert result.faults == [(10, "malformed")]


SAMPLES = {
    "wet": wet(["Tere ."]),
    "csv": b"n,text\n1,Tere .\n",
    "json": b'[\n {"text": "Tere ."}\n]',
    "leipzig": b"1\tTere .\n",
    "vertical": b'<doc id="1">\n<s>\nTere\tI\n.\tZ\n</s>\n</doc>\n',
    "jsonl": jsonl([{"text": "Tere ."}]),
    "prevertical": b'<corpus>\n<doc id="1">\nTere .\n</doc>',
    "conllu": f"# text = Tere .\n{row(1, 'Tere')}\n{row(2, '.')}".encode(),
}


@pytest.mark.parametrize("format_", SAMPLES)
@pytest.mark.parametrize("name", ["a.txt", "a.prevert"])
def test_a_file_is_read_as_what_it_plainly_is(tmp_path, format_, name):
    (tmp_path / name).write_bytes(SAMPLES[format_])
    assert read(tmp_path).texts == read(tmp_path, format=format_).texts == ["Tere ."]


@pytest.mark.parametrize("format_", list(SAMPLES)[:5])
@pytest.mark.parametrize("given", ["text", "prevertical"])
def test_columns_and_headers_are_never_read_as_running_text(tmp_path, format_, given):
    (tmp_path / "a").write_bytes(SAMPLES[format_])
    with pytest.raises(BadFileError, match=f"with --format {format_}$"):
        read(tmp_path, format=given)


@pytest.mark.parametrize(
    "text",
    ["Jah, text, ei\nJah, muu, ei", "koer\nkass\nhiir", "Mari:\tTere, Jüri.\nJüri:\tTere.", "<3 sind\n1\t2"],
)
def test_odd_plain_text_stays_plain(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    assert read(tmp_path).texts == [text]


def test_running_text_is_not_read_as_tokens(tmp_path):
    (tmp_path / "a.vert").write_text("<doc>\nSee on terve lause.\n</doc>")
    assert fault(tmp_path) == ("a.vert", "wrong-format")

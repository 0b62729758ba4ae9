"""Files as people save them read like a clean one, or are refused with the flag that helps."""

import csv
import io
import json
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pas2.batch.reading import Dialect, UnreadableFile, json_rows, read_rows

WANTED = ["query", "question", "prompt"]
ROWS = [
    {"id": "007", "question": "Who wrote “Candide”, and when?"},
    {"id": "b", "question": 'What does "NATO" mean;\nand where is Tromsø?'},
]
CLEAN = (
    "id,question\n"
    '007,"Who wrote “Candide”, and when?"\n'
    'b,"What does ""NATO"" mean;\nand where is Tromsø?"\n'
)
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def separated(by):
    return CLEAN.replace("id,", f"id{by}").replace(',"', f'{by}"')


@pytest.fixture
def read(tmp_path):
    def read(name, content, **dialect):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_rows(path, WANTED, Dialect(**dialect)))

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


TABLE = [["id", "question"], *([*row.values()] for row in ROWS)]
FORMS = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "utf16-no-bom.csv": CLEAN.encode("utf-16-be"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": separated(";"),
    "declared.csv": "sep=;\n" + separated(";"),
    "tabs.tsv": separated("\t"),
    "excel-unicode.txt": separated("\t").encode("utf-16"),
    "empty-rows.csv": "\n" + CLEAN.replace("\nb,", "\n,\n\n  \nb,") + ",\n\n",
    "title.csv": "Questions for March, draft 2\n\n" + CLEAN,
    "padded.csv": CLEAN.replace("id,question", " ID , Question "),
    "no-last-newline.csv": CLEAN.rstrip(),
    "no-extension": CLEAN,
    "clean.jsonl": LINES,
    "bom.jsonl": ("\n" + LINES).replace("\n", "\r\n").encode("utf-8-sig"),
    "commented.jsonl": "// from the wiki\n" + LINES.replace('"}', '",}'),
    "lines.json": LINES,
    "array.json": json.dumps(ROWS),
    "pretty.json": json.dumps(ROWS, indent=2).encode("utf-16"),
    "commented.json": "// it's [a \"draft\n" + json.dumps(ROWS, indent=2),
    "array.jsonl": json.dumps(ROWS),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "book.xlsx": workbook(Notes=[["Read me"]], Data=[["A title"], [], *TABLE]),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_like_the_clean_file(read, name):
    rows = read(name, FORMS[name])
    assert [{"id": r.get("id"), "question": r.get("question")} for r in rows] == ROWS
    assert not any(row.problem for row in rows)


@pytest.mark.parametrize("header, name", [("question\n", "one.csv"), ("", "plain.txt")])
def test_separators_and_quotes_in_one_column_are_text(read, header, name):
    questions = [
        "Paris, Lyon; or Nice?",
        '"Hey Jude" is by whom?',
        'How long is 5" in cm?',
        "# of?",
    ]
    rows = read(name, header + "\n".join(questions))
    assert [(*row.values.values(), row.problem) for row in rows] == [(q, None) for q in questions]


def test_standard_input_is_read_like_a_file(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode("utf-16"))))
    assert [row.values for row in read_rows(Path("-"), WANTED)] == ROWS


def test_numbers_in_a_workbook_read_as_they_show(read):
    [row] = read("n.xlsx", workbook(A=[["id", "query"], [12.0, 1.5]]))
    assert row.values == {"id": "12", "query": "1.5"}


def test_columns_with_one_name_all_survive(read):
    [row] = read("wide.csv", "query" + ",a" * 20_000 + "\nWhy?" + ",1" * 20_000)
    assert len(row.values) == 20_001


def test_a_file_without_a_header_has_numbered_columns(read):
    rows = read("bare.csv", "a;Why, then?\nb;How?\n", header=False)
    assert [row.values for row in rows] == [{"1": "a", "2": "Why, then?"}, {"1": "b", "2": "How?"}]


@pytest.mark.parametrize(
    "name, bad, cause",
    [
        ("a.csv", b"x,Paris, or Lyon?", "3 cells"),
        ("a.csv", b'x,"Never closed?', "quote"),
        ("a.csv", b"x," + b"y" * 2000, "1,000 characters"),
        ("a.jsonl", b'{"query": "Cut', "not valid JSON"),
        ("a.jsonl", b"42", "neither"),
        ("a.jsonl", b'{"query": "\\ud800"}', "Unicode"),
        ("a.jsonl", b'{"a": ' + b"[" * 400 + b"]" * 400 + b"}", "32 levels"),
        ("a.jsonl", b'"' + b"y" * 2000 + b'"', "1,000 characters"),
        ("a.json", b"{query: 1},", "not valid JSON"),
        ("a.json", b'"' + b"y" * 2000 + b'",', "1,000 characters"),
    ],
    ids=lambda value: value[:20].decode("ascii", "replace") if isinstance(value, bytes) else value,
)
def test_a_bad_row_has_its_line_and_spares_the_others(read, name, bad, cause):
    before, after = {
        "a.csv": ("id,query\n1,Où?\n", "\n2,Øst?\n"),
        "a.jsonl": ('\n{"query": "Où?"}\n', '\n{"query": "Øst?"}\n'),
        "a.json": ('[\n{"query": "Où?"},\n', '\n{"query": "Øst?"}]'),
    }[name]
    content = before.encode() + bad + after.encode()
    first, middle, last = read(name, content, max_row_chars=1000)
    assert (first.get("query"), first.problem) == ("Où?", None)
    assert (last.get("query"), last.problem, last.line) == ("Øst?", None, 4)
    assert middle.line == 3
    assert cause in middle.problem


def bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(40 << 20))
    return file.getvalue()


REFUSED = {
    "other-names.csv": ("id,text\n1,Why?\n", "--column"),
    "headless.csv": ("Why?\nHow?\n", "--no-header"),
    "picture.csv": (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\x02\xff", "not a text file"),
    "damaged.parquet": (b"PAR1" + bytes(100), "not a readable Parquet"),
    "cut.json": ('[{"query": "Why?"}, {"query": "Ho', "cut off"),
    "two.xlsx": (workbook(A=TABLE, B=TABLE), "--sheet"),
    "damaged.xlsx": (workbook(A=TABLE)[:500], "not a readable XLSX"),
    "bomb.xlsx": (bomb(), "unpacks to more"),
    "old.xls": (b"\xd0\xcf\x11\xe0" + bytes(100), "Save it as XLSX"),
    "empty.csv": ("", "is empty"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_file_and_the_way_out(read, name):
    content, advice = REFUSED[name]
    with pytest.raises(UnreadableFile) as refusal:
        read(name, content)
    assert name in str(refusal.value)
    assert advice in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_the_flags_settle_what_was_refused(read):
    [row] = read("dos.csv", "query\nWho is Gödel?\n".encode("cp850"), encoding="cp850")
    assert row.get("query") == "Who is Gödel?"
    assert [row.values for row in read("t.xlsx", REFUSED["two.xlsx"][0], sheet="b")] == ROWS


seeded = settings(derandomize=True, deadline=None, database=None, max_examples=150)
cells = st.text("ab é\"',;\t|\n\\[]{}=#/😀", max_size=12).map(lambda text: f"q{text}?")


@seeded
@given(
    table=st.lists(st.lists(cells, min_size=2, max_size=2), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_any_written_table_reads_back(
    tmp_path_factory, table, separator, ending, encoding, quoting
):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.writer(file, delimiter=separator, lineterminator=ending, quoting=quoting)
        writer.writerows([["query", "note"], *table])
    assert [[*row.values.values()] for row in read_rows(path, WANTED)] == table


values = st.recursive(
    st.none() | st.integers() | cells,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(cells, inner, max_size=3),
    max_leaves=6,
)


@seeded
@given(
    rows=st.lists(st.fixed_dictionaries({"query": cells, "more": values}), min_size=1, max_size=4),
    indent=st.sampled_from([None, 1]),
    chunk=st.integers(1, 40),
)
def test_any_json_array_reads_back_in_any_chunks(tmp_path_factory, rows, indent, chunk):
    path = tmp_path_factory.getbasetemp() / "array.json"
    path.write_text(json.dumps(rows, indent=indent))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_rows, "_CHUNK", chunk)
        assert [row.values for row in read_rows(path, WANTED)] == rows


scraps = [b"query", b"sep=", b"\xff\xfe", b"\xef\xbb\xbf", b"PK\x03\x04", b"\\u", b"NaN", b"//"]


@settings(seeded, max_examples=300)
@given(
    parts=st.lists(st.sampled_from([*scraps, *(bytes([b]) for b in b'",;:\n\r []{}\\1\0\xe9')])),
    suffix=st.sampled_from(["csv", "json", "jsonl", "txt"]),
)
def test_any_bytes_give_storable_rows_or_a_refusal(tmp_path_factory, parts, suffix):
    path = tmp_path_factory.getbasetemp() / f"noise.{suffix}"
    path.write_bytes(b"".join(parts))
    try:
        rows = list(read_rows(path, WANTED))
    except UnreadableFile as refusal:
        assert "\n" not in str(refusal)
    else:
        assert json.dumps(
            [row.values for row in rows], ensure_ascii=False, allow_nan=False
        ).encode()
        assert [row.line for row in rows] == sorted(row.line for row in rows)


@pytest.mark.parametrize(
    "question, encoding, named",
    [
        ("Is it 20 °C in Tromsø?", "cp1252", "Windows-1252"),
        ("Wie groß ist Köln?", "cp1252", "Windows-1252"),
        ("Кто написал этот роман и когда?", "utf-16", "UTF-16"),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 5000])
def test_a_guess_is_named_with_the_flag_that_overrides_it(
    tmp_path, question, encoding, named, plain_rows
):
    text = (
        "id;query\n"
        + "1;What is the weather like at the harbour this morning?\n" * plain_rows
        + f"2;{question}\n"
    )
    (path := tmp_path / "a.csv").write_bytes(text.encode(encoding))
    notes = []
    assert list(read_rows(path, WANTED, note=notes.append))[-1].get("query") == question
    assert named in notes[0] and "--encoding" in notes[0]
    assert "semicolons" in notes[1] and "--delimiter" in notes[1]


def test_a_character_across_the_end_of_the_sample_is_still_utf8(read):
    for padding in range(3):
        rows = read("long.txt", "x" * padding + "日本?\n" * 3000)
        assert {row.get("query") for row in rows[1:]} == {"日本?"}


def test_a_comma_in_a_columns_name_does_not_split_a_file_of_semicolons(read):
    [row] = read("a.csv", "price, net;question;size, cm\n1,5;Why, then?;2,5\n")
    assert row.values == {"price, net": "1,5", "question": "Why, then?", "size, cm": "2,5"}


@pytest.mark.parametrize(
    "question", ["Is £5 enough?", "What’s a café?", "Is 3 × 4 = 12?", "Who is Gödel?", "¿Quién es?"]
)
@pytest.mark.parametrize("plain_rows", [0, 7, 40])
def test_a_western_file_with_one_accent_is_not_taken_for_another_script(read, question, plain_rows):
    text = "query\n" + "What is the capital of Peru?\n" * plain_rows + question
    assert read("a.csv", text.encode("cp1252"))[-1].get("query") == question


def test_a_page_that_declares_an_encoding_does_not_decide_for_its_file(read):
    page = "<meta charset=windows-1251> Où?"
    assert read("a.csv", f"query,context\nWhy?,{page}")[0].get("context") == page


def test_a_damaged_byte_far_into_a_utf8_file_spoils_only_its_row(read):
    content = "Où?\n".encode() * 300 + b"Half \xe2\x82?\n" + "Øst?".encode()
    *good, bad, last = read("a.txt", content, encoding="utf-8")
    assert {row.get("query") for row in (*good, last)} == {"Où?", "Øst?"}
    assert "--encoding" in bad.problem


def test_a_semicolon_in_a_columns_name_does_not_split_a_file_of_commas(read):
    [row] = read("a.csv", "id,question,notes (a;b)\n1,Why?,x;y\n")
    assert row.values == {"id": "1", "question": "Why?", "notes (a;b)": "x;y"}


@pytest.mark.parametrize(
    ("encoding", "questions"),
    [
        ("cp1250", ["Kdy začíná příští představení?", "Které město leží na řece Vltavě?"]),
        ("cp1251", ["Кто написал этот роман?", "Когда открывается музей?"]),
        ("cp932", ["図書館は何時に閉まりますか。", "送料はいくらですか。"]),
        ("gbk", ["图书馆几点关门？", "退款期限是多久？"]),
        ("cp949", ["도서관은 몇 시에 문을 닫나요?", "배송비는 얼마인가요?"]),
    ],
)
def test_excels_code_pages_need_no_flag(read, encoding, questions):
    content = "\r\n".join(["query", *questions, ""]).encode(encoding)
    assert [row.get("query") for row in read("a.csv", content)] == questions

"""Files as people save them give the result of the clean file, or a message with the cause."""

import shlex
from datetime import date
from pathlib import Path

import pytest

from engine.errors import InputError
from engine.fit.fitting import fit
from engine.fit.reading import sheet, sources
from engine.fit.reading.cells import amount_in, day_in, without_times
from tests.workbooks import workbook

CLEAN = "price,visitors,sales\n950.5,1200,600\n1100,1300,520\n1250.25,1000,290\n"
GERMAN = "Price;Visitors;Sales\n950,50 €;1.200;600\n1.100,00 €;1.300;520\n1.250,25 €;1.000;290\n"
ROWS = [["price", "visitors", "sales"], [950.5, 1200, 600], [1100, 1300, 520], [1250.25, 1000, 290]]


def assert_clean(result):
    assert result.main.prices.tolist() == [950.5, 1100, 1250.25]
    assert result.main.offers.tolist() == [1200, 1300, 1000]
    assert result.main.sales.tolist() == [600, 520, 290]


SAVED = {
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows": GERMAN.replace("\n", "\r\n").encode("cp1252"),
    "decimal commas": GERMAN,
    "spaces for thousands": GERMAN.replace(".", "\u202f"),
    "old line ends": CLEAN.replace("\n", "\r"),
    "dollars": 'PRICE,VIEWS,ORDERS\n$950.50,"1,200",600\n"$1,100",1300,520\n$1250.25,1000,290',
    "longer names": CLEAN.replace("price,visitors,sales", "UnitPrice (USD),page_views,num orders"),
    "title": "Price test, sales by day\nExported,3\n\n" + CLEAN,
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": CLEAN.replace("\n", "\n,,\n  \n"),
    "totals": CLEAN + "Total,3500,1410\n",
    "footnote": CLEAN + "Source: the shop\n",
    "two files joined": CLEAN.replace("1100", "price,visitors,sales\n1100"),
    "workbook": workbook(Notes=[["Read me"]], Data=[["A title"], [], *ROWS]),
}


@pytest.mark.parametrize("name", SAVED)
def test_saved_files_read_like_the_clean_one(fitted, name):
    assert_clean(fitted(SAVED[name]))


def test_rows_set_aside_are_reported(fitted):
    findings = " ".join(fitted("Title\n" + CLEAN + "\nTotal,3500,1410\n").findings)
    assert "column names are in row 2" in findings
    assert "as empty: row 6" in findings
    assert "as totals: row 7" in findings


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("n/a,10,1", 'row 5: price is "n/a", not a number'),
        (",10,1", "row 5: price is empty"),
        ("-5,10,1", "below zero"),
        ("12k,10,1", "not a number"),
        ("5,10,11", "more than that row's visitors"),
        ("5,10,", "row 5: sales is empty"),
        ("5,10.5,1", "not a whole number"),
        ("5,50,10,1", "row 5 has 4 cells"),
        ('"5,10,1\n6,10,1', "row 5 has a quotation mark"),
        ("$5,10,1\n€6,10,1", 'row 6: price is "€6", but other rows are in $'),
    ],
)
def test_a_bad_row_is_named(refusal, line, expected):
    assert expected in refusal(CLEAN + line)


def test_the_advice_for_a_bad_row_works(fitted, refusal):
    assert "--where 'price!=n/a'" in refusal(CLEAN + "n/a,10,1")
    assert_clean(fitted(CLEAN + "n/a,10,1", where=["price!=n/a"]))


@pytest.mark.parametrize("prices", [("-1", "-2", "-3"), ("n/a", "", "to do, soon")])
def test_the_advice_covers_every_bad_row(fitted, refusal, prices):
    text = CLEAN + "".join(f'"{price}",10,1\n' for price in prices)
    hint = shlex.split(refusal(text).split("out with ")[1].removesuffix("."))
    assert_clean(fitted(text, where=hint[1::2]))


def test_an_ambiguous_decimal_mark_is_asked_about(fitted, refusal):
    text = "price;visitors;sales\n1.100;100;50\n1.250;100;30\n"
    assert "could be 1.1 or 1100" in refusal(text)
    assert fitted(text, decimal="comma").main.prices.tolist() == [1100, 1250]
    assert fitted(text, decimal="point").main.prices.tolist() == [1.1, 1.25]
    assert fitted(text.replace(";", ",")).main.prices.tolist() == [1.1, 1.25]


@pytest.mark.parametrize(
    ("text", "mark", "number"),
    [
        ("1,23,456.5", ".", 123456.5),
        ("CHF 1’200", ".", 1200),
        ("−2,5", ",", -2.5),
        (".5", ".", 0.5),
    ],
)
def test_numbers(text, mark, number):
    assert amount_in(text, mark)[0] == number


@pytest.mark.parametrize(
    "text",
    [
        *("2024-03-05", "2024/03/05", "5.3.24", "5 Mar 2024", "45356"),
        *("050324", "05032024", "20240305", "5/3/2024 9:30 PM", "2024-03-05T10:00:00+01:00"),
        *("Tue Mar 5 10:00:00 2024", "Tue Mar  5 10:00:00 UTC 2024"),
    ],
)
def test_dates(text):
    assert day_in(*without_times([text]), "dmy") == date(2024, 3, 5).toordinal()


@pytest.mark.parametrize("text", ["March", "5 March", "12", "03/25/2024", ""])
def test_what_is_not_a_whole_date_in_that_order(text):
    assert not day_in(text, "dmy") > 0


def test_unknown_and_rival_columns_name_the_option(refusal):
    message = refusal("bid,answer\n1,yes\n")
    assert "--price COLUMN and --sold COLUMN" in message
    assert "bid, answer" in message
    assert "orders, sales. Pick with --sold" in refusal("price,orders,sales\n1,1,1\n")
    assert "Did you mean price?" in refusal(CLEAN, price="prise")
    assert "--study airfare" in refusal(CLEAN, capacity="5")


def test_sheets(fitted, refusal):
    book = workbook(May=[*ROWS, [2000, 5, 0]], June=ROWS)
    assert "June, May. Pick with --sheet" in refusal(book)
    assert_clean(fitted(book, sheet="june"))
    assert "row 7: price is" in refusal(workbook(Data=[[], [], *ROWS, ["x", 1, 1]]))


def test_a_hidden_sheet_is_read_only_when_named(fitted):
    book = workbook(hidden=["Old"], Old=[*ROWS, [2000, 5, 0]], New=ROWS)
    assert_clean(fitted(book))
    assert 2000 in fitted(book, sheet="old").main.prices


def test_a_merged_cell_covers_its_rows_wherever_the_table_starts(fitted):
    rows = [["shop", *ROWS[0]], ["A", *ROWS[1]], ["", *ROWS[2]], ["", *ROWS[3]], ["B", 5, 9, 1]]
    cells = {f"{'BCDE'[i]}{r}": v for r, row in enumerate(rows, 4) for i, v in enumerate(row) if v}
    book = workbook(merged=["B2:E2", "B5:B7"], Data={"B2": "A title"} | cells)
    assert_clean(fitted(book, where=["shop=A"]))


@pytest.mark.parametrize(("cell", "cause"), [("=2*3", "formula with no saved"), ("#N/A", '"#N/A"')])
def test_a_cell_without_a_value_is_explained(refusal, cell, cause):
    assert cause in refusal(workbook(Data=[*ROWS, [2000, 10, cell]]))


def test_a_damaged_workbook_is_refused(refusal):
    assert "cannot be read as a workbook" in refusal(workbook(Data=ROWS)[:300])


def test_a_far_cell_cannot_take_the_program_down(refusal):
    assert "too many cells" in refusal(workbook(Data={"A1": 1, "XFD1048576": 1}))


def test_limits(refusal, monkeypatch):
    assert "the limit is 2,000" in refusal("price,sales" + ",x" * 2_000)
    monkeypatch.setattr(sheet, "MAX_ROWS", 2)
    assert "over 2 rows" in refusal(CLEAN)
    monkeypatch.setattr(sources, "MAX_BYTES", 100_000)
    assert "the limit is" in refusal(workbook(Data=[["x" * 200_000]]))


def test_missing_files_and_folders(tmp_path):
    with pytest.raises(InputError, match="Did you mean sample-offers"):
        fit(Path("sample-offer"))
    with pytest.raises(InputError, match="not an ordinary file"):
        fit(tmp_path)


TOTALS = "arm,price,visitors,orders\na,10,1000,300\nb,12,1000,250\nc,14,1000,180\n"


@pytest.mark.parametrize("last", ["Source: our shop,,,", "Overall,12,3000,730", "Alle,12,3000,730"])
def test_a_footnote_or_a_sum_below_the_table_is_set_aside(fitted, last):
    result = fitted(TOTALS + last)
    assert result.rows() == fitted(TOTALS).rows()
    assert any("Set aside" in words for words in result.findings)


def test_a_blank_among_totals_is_not_taken_for_yes_or_no(refusal):
    assert "--where 'orders!='" in refusal(TOTALS + "d,16,1000,")


def test_products_are_told_by_their_prices_whatever_the_column_is_called(fitted):
    log = "tier,price,visitors,orders\nbasic,10,900,300\nbasic,12,900,250\n"
    log += "pro,40,900,200\npro,50,900,90"
    assert list(fitted(log).answers) == ["basic", "pro"]
    assert fitted(log, where=["tier=pro"]).main.prices.tolist() == [40, 50]
    assert len(fitted(log, where=["tier=*"]).main.prices) == 4

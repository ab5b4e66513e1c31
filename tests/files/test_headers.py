"""No header, two headers, and what the tables of gene expression have round them."""

import random

import openpyxl
import pytest

from featsift import read_table
from featsift.datasets import read_dataset

NO_HEADER = {
    "mixed": "red,5.1,3.5,yes\nblue,4.9,3.0,no\nred,4.7,3.2,yes\n",
    "no word recurs": "red,5.1,3.5,yes\nblue,4.9,3.0,no\ngreen,4.7,3.2,no\n",
    "repeated values": "red,1,1,yes\nblue,2,3,no\nred,4,1,yes\n",
    "words only": "p,x,s,n\ne,x,s,y\ne,b,s,w\np,x,y,w\n",
    "numbers only": "1,2,3\n4,5,6\n7,8,9\n",
    "one column": "1\n2\n3\n",
    "dates": "2024-01-31,a\n2024-02-01,b\n2024-02-02,c\n",
    "missing in the first row": "red,,?,yes\nblue,4.9,3.0,no\nred,4.7,3.2,yes\n",
    "first cell missing": ",5.1,3.5,yes\nblue,4.9,3.0,no\nred,4.7,3.2,yes\n",
    "spaces": " 0.006  18.0  2.31\n 0.027   0.0  7.07\n 0.032   0.0  2.18\n",
    "a title": "|1x3 Cross validator\n25, Private, 7, <=50K.\n38, Private, 9, <=50K.\n28, Local-gov, 12, >50K.\n",
}


@pytest.mark.parametrize("kind", NO_HEADER)
def test_first_row_of_data_is_asked_about_and_then_kept(read, kind):
    text = NO_HEADER[kind]
    with pytest.raises(ValueError, match=r"looks like data.*`header=False`.*`header=True`"):
        read(text)
    frame = read(text, header=False)
    assert len(frame) == text.count("\n") - (kind == "a title")
    assert list(frame) == [f"column {j + 1}" for j in range(frame.shape[1])]


def test_no_random_table_loses_its_first_row(read):
    rng = random.Random(0)
    makers = [lambda: f"{rng.gauss(0, 9):.1f}", lambda: str(rng.randrange(100)), lambda: rng.choice(["a", "b", "c"])]
    for _ in range(60):
        columns = rng.choices(makers, k=rng.randint(2, 9))
        with pytest.raises(ValueError, match="`header=False`"):
            read("".join(",".join(make() for make in columns) + "\n" for _ in range(30)))


def test_header_can_be_insisted_on(read):
    assert list(read(NO_HEADER["numbers only"], header=True)) == ["1", "2", "3"]
    with pytest.raises(ValueError, match="`header` is true or false"):
        read("a,b\n1,2\n", header=0)


def test_sheet_without_a_header(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Flowers"], ["red", 5.1, "yes"], ["red", 4.9, "no"]]:
        book.active.append(row)
    book.save(path := tmp_path / "book.xlsx")
    assert read_table(path, header=False).to_numpy().tolist() == [["red", 5.1, "yes"], ["red", 4.9, "no"]]


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n5,3,8\n2,9,4\n",
        "country,2019,2020,2021\nChad,5,3,8\nPeru,2,9,4\n",
        "gene,7157,672,1956\na,1.5,2.5,0.1\nb,0.3,1.1,2.2\n",
    ],
)
def test_numbers_that_are_plainly_names_get_a_note(read, caplog, text):
    assert len(read(text)) == 2 and "`header=False`" in caplog.text


ROWS = "1,20000,low\n2,12000,high\n3,9000,low\n4,500,low\n5,70,high\n"
TWO_HEADERS = {
    "placeholders above": "X1,X2,Y\nid,limit,risk\n",
    "placeholders and a blank above": ",X1,X2\nid,limit,risk\n",
    "numbers above": "0,1,2\nid,limit,risk\n",
    "groups above": "who,money,money\nid,limit,risk\n",
    "questions below": 'id,limit,risk\nYour number?,"Your limit, in euros?",Your risk?\n',
    "questions and ids below": "id,limit,risk\nNumber?,Limit?,Risk?\n"
    + ",".join(f'"{{""ImportId"":""QID{j}""}}"' for j in range(3))
    + "\n",
    "units below": "id,limit,risk\nnumber,EUR,\n",
}


@pytest.mark.parametrize("kind", TWO_HEADERS)
def test_two_headers_give_the_real_names_and_the_data(read, caplog, kind):
    assert read(TWO_HEADERS[kind] + ROWS).equals(read("id,limit,risk\n" + ROWS))
    assert "are all headers" in caplog.text


def test_questions_over_words_alone_are_no_data(read):
    assert len(read("Q1,Q2\nHow do you feel?,Any pets?\n" + "good,yes\nbad,no\n" * 2)) == 4


def test_repeated_names_under_groups_are_joined(read):
    assert list(read("left,left,right,right\nx,y,x,y\n1,2,3,4\n5,6,7,9\n")) == [
        "left x",
        "left y",
        "right x",
        "right y",
    ]


def test_first_row_with_words_for_missing_values_is_no_header(read):
    text = "id,limit,risk\nunknown,{},low\n" + ROWS
    with pytest.raises(ValueError, match="'unknown' stands among numbers"):
        read(text.format("unknown"))
    assert len(read(text.format("refused"), missing=["unknown", "refused"])) == 6


EXONS = "\t".join(";".join([cell] * 40) for cell in ("1", "11869", "12227", "+"))
EXPRESSION = {
    "GEO": '!Series_title\t"A, B; and C"\n' * 40
    + "\n"
    + '!Sample_title\t"one"\t"two"\n' * 30
    + '!series_matrix_table_begin\n"ID_REF"\t"s1"\t"s2"\n"g1"\t1\t2\n"g2"\t3\t4\n!series_matrix_table_end\n',
    "GEO without its markers": '!Series_title\t"A"\n' * 70 + "ID_REF\ts1\ts2\ng1\t1\t2\ng2\t3\t4\n!end\n",
    "GCT 1.2": "#1.2\n2\t2\nName\tDescription\ts1\ts2\ng1\tna\t1\t2\ng2\ta kinase, maybe\t3\t4\n",
    "GCT 1.3": "#1.3\n2\t2\t2\t0\nid\tpr_is_lm\tgc\ts1\ts2\ng1\t1\t0.4\t1\t2\ng2\t0\t0.5\t3\t4\n",
    "featureCounts": '# Program:featureCounts v2.0.3; Command:"featureCounts" "-a" "genes.gtf"\n'
    f"Geneid\tChr\tStart\tEnd\tStrand\tLength\ts1\ts2\ng1\t{EXONS}\t1735\t1\t2\ng2\tX\t5\t9\t-\t68\t3\t4\n",
    "symbols at the end": "gene,s1,s2,hgnc\ng1,1,2,TP53\ng2,3,4,MYC\n",
    "many comments": "## a program's settings\n" * 70 + "#gene,s1,s2\ng1,1,2\ng2,3,4\n",
}


@pytest.mark.parametrize("kind", EXPRESSION)
def test_annotation_is_never_a_sample(read, kind):
    assert read(EXPRESSION[kind])["s2"].tolist() == [2, 4]
    frame = read(EXPRESSION[kind], samples_in_columns=True)
    assert frame.to_dict("index") == {"s1": {"g1": 1, "g2": 3}, "s2": {"g1": 2, "g2": 4}}


def test_labelled_samples_are_the_samples(empty_folder):
    (empty_folder / "genes.csv").write_text("gene,s1,gc,s2,where\ng1,1,0.4,2,7\ng2,3,0.5,4,X\n")
    (empty_folder / "labels.csv").write_text("sample,status\ns2,ill\ns1,well\n")
    data = read_dataset("genes.csv", "status", labels="labels.csv", samples_in_columns=True)
    assert data.X.to_dict("list") == {"g1": [1, 2], "g2": [3, 4]} and list(data.y) == ["well", "ill"]
    assert "'gc', 'where'" in data.notes[-1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("gene,s1,s2\nMYC,1,2\nMYC,3,4\n", {"samples_in_columns": True}, "more than one row is named 'MYC'"),
        (EXPRESSION["GEO"][:-26], {}, "cut off"),
        (EXPRESSION["GEO"].replace('"g1"\t1\t2\n"g2"\t3\t4\n', ""), {}, "supplementary"),
        (EXPRESSION["GEO"].replace("\t3\t", "\tthree\t"), {}, "column 's1', row 75: 'three'"),
    ],
    ids=range(4),
)
def test_message_names_the_cause(read, text, options, message):
    with pytest.raises(ValueError, match=message):
        read(text, **options)

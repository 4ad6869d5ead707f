"""A CSV file as people save it gives the result of a clean one, or a message."""

import gzip

import pytest

from scoresql import Scores, ScoreSqlError

CLEAN = "y,p,city\n1,0.9,Zürich\n0,0.85,Zürich\n1,0.7,Zürich\n0,0.125,Zürich\n1,,Zürich\n"
SEMICOLONS = CLEAN.replace(",", ";")


@pytest.fixture
def auc(tmp_path):
    def run(content, name="scores.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return Scores(path, label="y", score="p", **options).auc().run().one()

    return run


@pytest.mark.parametrize("by", [[], ["city"]])
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace(".", ","),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n0", "\n\n,,\n0") + ",,\n",
        "Scores for March\n\n" + CLEAN,
        "\n\n" + CLEAN,
        "Scores for March,,\n,,\n" + CLEAN,
        CLEAN.replace("y,p,city", " Y , P ,CITY"),
        CLEAN.replace("\n1,", "\nTRUE,").replace("\n0,", "\n false ,"),
        CLEAN.replace("\n1,", "\n1.0,"),
        CLEAN.replace(",,", ",NA,"),
        CLEAN.replace(",Zürich", ", Zu\u0308rich ", 2),
    ],
)
def test_the_same_result(auc, text, by):
    assert auc(text, by=by) == dict.fromkeys(by, "Zürich") | {
        "n": 4,
        "n_excluded": 1,
        "roc_auc": 0.75,
    }


def test_labels_match_in_any_case_and_yes_is_not_retyped(auc):
    text = CLEAN.replace("\n1,", "\n Yes,", 1).replace("\n1,", "\nYES,").replace("\n0,", "\nno,")
    assert auc(text, positive="yes", by="city")["roc_auc"] == 0.75


def test_gzip_and_other_encodings(auc):
    assert auc(gzip.compress(CLEAN.encode()), "scores.csv.gz")["roc_auc"] == 0.75
    for encoding in ("cp1252", "utf-16"):
        assert auc(CLEAN.encode(encoding), by="city", encoding=encoding)["city"] == "Zürich"
        with pytest.raises(ScoreSqlError, match="--encoding"):
            auc(CLEAN.encode(encoding), by="city")


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (CLEAN, "scores.xlsx", "workbook"),
        ("", "scores.csv", "is empty"),
        ("y;p\n1;1,234\n0;2,500\n", "scores.csv", "ambiguous"),
        (CLEAN.replace("0.7", "high"), "scores.csv", 'the text "high"'),
    ],
)
def test_a_message_that_names_the_cause(auc, content, name, message):
    with pytest.raises(ScoreSqlError, match=message):
        auc(content, name)


def test_an_odd_value_after_a_million_clean_rows(auc):
    clean = "y,p,code\n" + "1,2,7\n0,1,7\n" * 500_000
    assert auc(clean + "1,0.5,7\n")["roc_auc"] == pytest.approx(500_000 / 500_001, abs=1e-9)
    assert auc(clean + "1,2,x\n0,1,x\n", where={"code": "x"})["n"] == 2
    with pytest.raises(ScoreSqlError, match='the text "oops"'):
        auc(clean + "1,oops,7\n")
    with pytest.raises(ScoreSqlError, match="1000002"):
        auc(clean + "1,0,5,7\n")


def test_groups_are_not_merged_by_being_read_as_numbers(tmp_path):
    (tmp_path / "a.csv").write_text("y,p,v\n1,2,1.1\n0,1,1.10\n")
    rows = Scores(tmp_path / "a.csv", label="y", score="p", by="v").auc().run().to_dicts()
    assert [row["v"] for row in rows] == ["1.1", "1.10"]

"""The page of diagnose, in a browser."""

from tests.support.histories import history, lately

NAME = "<script>alert(1)</script>" + "_long" * 12


def test_200_models_fit_a_phone_worst_first(cli, tmp_path, file, visit):
    frame = history(days=20, rows=15, models=[*(f"m{n}" for n in range(199)), NAME])
    frame[~lately(frame, 3, NAME)].to_csv(tmp_path / "s.csv", index=False)
    options = ["--label", "y", "--score", "p", "--by", "m", "--period", "d", "--out", file]
    cli("diagnose", "s.csv", *options, status=3)
    page = visit(viewport={"width": 360, "height": 740})
    assert page.locator("article").count() == 200
    assert page.locator("h2").first.inner_text() == f"✕ Fail m={NAME}"
    assert page.locator("article").first.locator("svg").count() == 3
    assert page.evaluate("document.documentElement.scrollWidth") <= 360

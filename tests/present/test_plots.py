import datetime as dt
import io
import sys
from datetime import date
from html import unescape

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from scoresql import Classes, Period, Scores, ScoreSqlError, Sql
from scoresql._present import plots
from tests.support.needs import ROOT

LABELS = [1, 1, 0, 1, 0, 0, 1, 0, 0, 0, 1, 0]
SCORES = [0.95, 0.9, 0.8, 0.7, 0.7, 0.55, 0.4, 0.3, 0.25, 0.2, 0.15, 0.05]
ODD_NAMES = ["</script><b>x", "$a_b$"]
METRICS = ["roc", "pr", "lift", "waterfall", "histogram", "confusion", "calibration", "summary"]
DEMO = [ROOT / "src/scoresql/data/demo.csv", "--label", "malignant", "--score", "p_malignant"]


def drawn(result, **options):
    ax = Figure(layout="constrained").add_subplot()
    assert result.plot(ax, **options) is ax
    return ax


def columns(result, *names):
    return [[row[name] for name in names] for row in result.to_dicts()]


def lines(ax):
    return [line.get_xydata().tolist() for line in ax.lines]


def words(ax):
    """The picture as SVG, where mathematics would come apart into glyphs."""
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(svg := io.StringIO(), format="svg")
    return unescape("".join(line for line in svg.getvalue().splitlines() if "</text>" in line))


@pytest.fixture(scope="module")
def scores(duck):
    return duck.scores(LABELS, SCORES)


@pytest.mark.parametrize(
    ("metric", "x", "y"),
    [
        ("roc", "fpr", "tpr"),
        ("lift", "depth", "cumulative_gain"),
        ("calibration", "mean_score", "observed_rate"),
    ],
)
def test_a_curve_is_the_results_beside_the_diagonal(duck, scores, metric, x, y):
    result = duck.run(getattr(scores, metric)())
    curve, *_, diagonal = lines(drawn(result))
    assert curve == columns(result, x, y)
    assert diagonal == [[0, 0], [1, 1]]


def test_pr_is_steps_above_the_prevalence(duck, scores):
    result = duck.run(scores.pr())
    ax = drawn(result)
    assert lines(ax)[0] == columns(result, "recall", "precision")
    assert ax.lines[0].get_drawstyle() == "steps-pre"
    assert [[0, 5 / 12], [1, 5 / 12]] in lines(ax)


def test_a_second_model_shares_the_lift_panel_in_another_colour(duck, scores):
    first, second = duck.run(scores.lift(4)), duck.run(scores.lift(3))
    _, below = second.plot(drawn(first)).figure.axes
    assert lines(below)[0] == columns(first, "depth", "cumulative_lift")
    assert lines(below)[2] == columns(second, "depth", "cumulative_lift")
    assert below.lines[0].get_color() != below.lines[2].get_color()


def test_the_legend_names_each_model_by_its_score(duck):
    table = duck.table(y=[1, 0, 1], new=[3, 2, 1], old=[1, 2, 3])
    new, old = (duck.run(Scores(table, label="y", score=name).roc()) for name in ("new", "old"))
    names = {text.get_text() for text in old.plot(drawn(new)).get_legend().get_texts()}
    assert names == {"new", "old", "Chance"}


def test_waterfall_bars_and_dashed_base_rate(duck, scores):
    result = duck.run(scores.waterfall(4))
    ax = drawn(result)
    assert [[bar.get_height()] for bar in ax.patches] == columns(result, "response_rate")
    assert (ax.lines[0].get_ydata()[0], ax.lines[0].get_linestyle()) == (5 / 12, "--")


def test_histogram_marks_the_threshold(duck, scores):
    result = duck.run(scores.histogram(4))
    ax = drawn(result)
    positives, negatives = (patch.get_data() for patch in ax.patches)
    assert np.c_[positives.values, negatives.values].tolist() == columns(
        result, "positives", "negatives"
    )
    assert positives.edges.tolist() == [0, 0.25, 0.5, 0.75, 1]
    assert ax.lines[0].get_xdata()[0] == 0.5
    assert drawn(result, threshold=0.3).lines[0].get_xdata()[0] == 0.3
    assert not drawn(duck.run(duck.scores([0, 1], [-2.0, 3.0]).histogram())).lines


def test_a_matrix_for_each_threshold(duck, scores):
    result = duck.run(scores.confusion([0.3, 0.7]))
    cells = [ax.images[0].get_array().ravel().tolist() for ax in drawn(result).figure.axes]
    assert cells == columns(result, "tp", "fn", "fp", "tn")


def test_multiclass_matrix(duck):
    table = duck.table(actual=["$a_b$", "b", "c", "c"], guess=["$a_b$", "c", "c", "c"])
    result = duck.run(Classes(table, label="actual", predicted="guess").confusion())
    ax = drawn(result)
    assert ax.images[0].get_array().reshape(-1, 1).tolist() == columns(result, "total")
    assert "$a_b$" in words(ax)


def test_auc_by_group_has_its_intervals(duck):
    result = duck.run(duck.scores(LABELS, SCORES, by=["a", "b"] * 6).auc(0.9))
    ax = drawn(result)
    assert [[x] for x, _ in lines(ax)[0]] == columns(result, "roc_auc")
    intervals = [segment[:, 0].tolist() for segment in ax.collections[0].get_segments()]
    assert intervals == columns(result, "roc_auc_low", "roc_auc_high")
    assert "90% confidence interval" in ax.get_xlabel()


def test_auc_over_time(duck, scores):
    day = Sql("CASE WHEN score > 0.5 THEN DATE '2025-01-01' ELSE DATE '2025-03-01' END")
    by_day = Scores(scores._cases.source, label="label", score="score", by={"day": day})
    result = duck.run(by_day.auc(0.95))
    ax = drawn(result)
    assert list(ax.lines[0].get_xdata()) == [date(2025, 1, 1), date(2025, 3, 1)]
    assert [[y] for y in ax.lines[0].get_ydata()] == columns(result, "roc_auc")
    band = set(ax.collections[0].get_paths()[0].vertices[:, 1])
    assert band == set(np.ravel(columns(result, "roc_auc_low", "roc_auc_high")))


@pytest.mark.parametrize("metric", METRICS)
def test_group_names_stay_text(duck, metric):
    table = duck.table(y=LABELS, p=SCORES, _g=ODD_NAMES * 6)
    text = words(drawn(duck.run(getattr(Scores(table, label="y", score="p", by="_g"), metric)())))
    assert all(f"_g={name}" in text for name in ODD_NAMES)


@pytest.mark.slow
@pytest.mark.filterwarnings("error::UserWarning", "ignore::scoresql.ScoreSqlWarning")
@pytest.mark.parametrize("metric", METRICS)
def test_many_groups_are_counted_and_odd_ones_drawn(duck, metric):
    groups = [None, 0, 0, 1, 2] + [3 + i // 12 for i in range(12 * 36)]
    labels, values = [1, 0, 0, 1, 1, *LABELS * 36], [0.5, 0.1, 0.2, None, 0.3, *SCORES * 36]
    weights = [1, 1, 1, 1, 0] + [1] * (12 * 36)
    scores = duck.scores(labels, values, by=groups, weight=weights)
    text = words(drawn(duck.run(getattr(scores, metric)())))
    assert any(note in text for note in ("other groups", " of 38 ", " of 39 ", " of 40 "))


def test_without_axes_it_makes_a_figure_and_changes_no_setting(duck, scores):
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    before = dict(matplotlib.rcParams)
    figure = duck.run(scores.roc()).plot().figure
    assert figure is pyplot.gcf()
    assert dict(matplotlib.rcParams) == before
    pyplot.close(figure)


def test_errors_say_what_to_do(duck, scores, tmp_path, monkeypatch):
    roc = duck.run(scores.roc())
    with pytest.raises(ScoreSqlError, match=r"counts has no picture\. These do: .*roc, pr"):
        duck.run(scores.counts()).plot()
    with pytest.raises(ScoreSqlError, match="Only a histogram"):
        roc.plot(threshold=0.5)
    with pytest.raises(ScoreSqlError, match="does not exist"):
        plots.check(roc._table.request, tmp_path / "absent" / "roc.png")
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ScoreSqlError, match=r"pip install '\.\[plot\]'"):
        roc.plot()


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.SVG", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_the_command_writes_each_format(cli, tmp_path, name, start):
    cli("lift", *DEMO, "--plot", name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_command_refuses_a_format_before_it_reads_anything(cli):
    done = cli("roc", "absent.csv", "--label", "y", "--score", "p", "--plot", "a.doc", status=2)
    assert ".png, .svg or .pdf" in done.stderr


def test_an_estimate_stands_beside_the_realised_line(duck):
    days = [date(2026, 1, 1 + place // 4) for place in range(12)]
    scores = Scores(duck.table(y=LABELS, p=SCORES, d=days), label="y", score="p", by=Period("d"))
    realised, estimated = duck.run(scores.auc(0.9)), duck.run(scores.estimated().auc())
    ax = estimated.plot(drawn(realised))
    named = {line.get_label(): list(line.get_ydata()) for line in ax.lines}
    assert [[area] for area in named["Estimated"]] == columns(estimated, "roc_auc")
    assert [[area] for area in named["Realised"]] == columns(realised, "roc_auc")
    assert "90% confidence interval" in words(ax)
    assert len(drawn(duck.run(scores.volume())).figure.axes) == 3


@pytest.mark.parametrize(
    ("call", "column", "axis"),
    [
        (lambda s: s.cost_curve(fp_cost=1, fn_cost=3), "saving", 1),
        (lambda s: s.net_benefit([0.1, 0.3]), "net_benefit", 1),
        (lambda s: s.backtest(), "mean_score", 0),
        (lambda s: s.compare(["label", Sql("-score")]), "difference", 0),
        (lambda s: s.segments("score", bins=2, min_cases=1), "roc_auc", 0),
        (lambda s: s.information("score", bins=2), "iv", 0),
        (lambda s: s.fairness("label", threshold=0.5), "flag_rate_ratio", 0),
    ],
)
def test_the_first_line_holds_the_result(duck, scores, call, column, axis):
    result = duck.run(call(scores))
    assert [[point[axis]] for point in lines(drawn(result))[0]] == columns(result, column)


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


@pytest.mark.parametrize("metric", ["roc", "pr", "lift", "calibration", "net_benefit"])
def test_a_query_draws_two_models_under_their_own_names(metric):
    columns = {"y": LABELS, "a": SCORES, "b": SCORES[::-1]}
    risks = [[0.1, 0.3]] if metric == "net_benefit" else []
    first, second = (getattr(Scores(columns, label="y", score=s), metric)(*risks) for s in "ab")
    ax = Figure().add_subplot()
    assert first.plot(ax=ax, label="_old") is second.plot(ax=ax, label="new") is ax
    assert legend_of(ax)[:2] == ["_old", "new"]
    assert lines(drawn(first.run()))[0] == lines(ax)[0]


@pytest.mark.parametrize("order", [(1, 5), (5, 1)])
def test_both_curves_on_shared_axes_are_in_sight(order):
    volumes, rates = Figure().subplots(2)
    for size in order:
        days = [dt.date(2026, 1, 1 + place % 2) for place in range(20 * size)]
        columns = {"y": [1] * size * size + [0] * size * (20 - size), "d": days}
        columns["p"] = [size / 20] * len(days)
        Scores(columns, label="y", score="p").calibration().plot(ax=rates)
        Scores(columns, score="p", by=Period("d")).volume().plot(ax=volumes)
    assert volumes.get_ylim()[1] > 50
    assert min(rates.get_xlim()[1], rates.get_ylim()[1]) > 0.25


def test_a_label_comes_before_the_name_of_each_group_and_names_a_line_over_time():
    days = [dt.date(2026, 1, 1 + place % 2) for place in range(12)]
    columns = {"y": LABELS, "p": SCORES, "d": days}
    curves = Scores(columns, label="y", score="p", by="d").roc().run()
    assert legend_of(drawn(curves, label="v2"))[:2] == ["v2, d=2026-01-01", "v2, d=2026-01-02"]
    daily = Scores(columns, label="y", score="p", by=Period("d")).auc().run()
    assert legend_of(drawn(daily, label="v2"))[0] == "v2"


def test_a_plot_that_cannot_be_drawn_is_refused_before_the_query_runs():
    absent = Scores("absent", label="y", score="p")
    with pytest.raises(ScoreSqlError, match="no curve to name"):
        absent.confusion().plot(label="a")
    with pytest.raises(ScoreSqlError, match="Write ax=ax"):
        absent.roc().plot(Figure().add_subplot())
    with pytest.raises(ScoreSqlError, match=r"a Scores for each model.*ax=ax"):
        Scores("absent", label="y", score=["a", "b"])


def test_the_command_names_its_curve(cli, tmp_path):
    cli("roc", *DEMO, "--plot", "roc.svg", "--plot-label", "Version 4")
    assert "Version 4" in (tmp_path / "roc.svg").read_text()

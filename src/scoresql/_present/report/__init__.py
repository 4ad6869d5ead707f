"""The HTML report, from results that have been gathered."""

from dataclasses import asdict
from datetime import UTC, datetime

from scoresql._judge.checks.bands import light
from scoresql._present import kit
from scoresql._present.kit import wording
from scoresql._present.report import answers, cautions, charts, findings, trends, verdict
from scoresql._present.report.terms import Terms
from scoresql._version import __version__

_MOST_GROUPS = 200


def page(found: findings.Findings) -> str:
    environment = kit.environment("report/page")
    environment.filters["looked_up"] = lambda key, mapping: mapping[key]
    environment.filters["zipped"] = zip
    environment.tests["starting"] = str.startswith
    environment.globals["sql"] = found.sql
    stops, start = found.stops()
    drawn = charts.of(found) | trends.of(found)
    largest = sorted(found.groups, key=lambda row: -row["n"])[:_MOST_GROUPS]
    shown, baseline = set(map(id, largest)), found.brief.baseline
    return environment.get_template("report.html.j2").render(
        found=found,
        groups=[row for row in found.groups if id(row) in shown],
        about=wording.about(found.cases),
        about_baseline=baseline and wording.about(baseline),
        verdict=verdict,
        answers=answers,
        check_names=wording.CHECK_NAMES,
        trends=trends,
        evidence=trends.of_faults(found),
        light=light,
        explain=Terms(found.brief.limits),
        limits=asdict(found.brief.limits),
        cautions=cautions.of(found),
        few=findings.FEW,
        fewest=findings.FEWEST_CASES,
        charts=drawn,
        marks=charts.marks(drawn, found.confusion),
        start=start,
        stops=[
            {cell: row[cell] for cell in ("tp", "fp", "fn", "tn")}
            | {"threshold": wording.exact(row["threshold"]), "marks": charts.marks(drawn, row)}
            for row in stops
        ],
        made=datetime.now(UTC),
        version=__version__,
    )

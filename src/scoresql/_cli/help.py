"""The help: commands by what the user wants to do, and a command's options in short or in full."""

from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

_TASKS = {
    "Start here": "diagnose report summary demo",
    "See how well a model ranks": "auc roc pr lift waterfall top",
    "Choose a threshold": "confusion best-threshold cost-curve net-benefit",
    "Check and repair probabilities": "calibration backtest histogram recalibrate",
    "Monitor over time": "volume vintage estimated stability drift",
    "Compare and validate models": "compare change segments information fairness",
    "Validate rating grades": "migration concentration",
    "Evaluate more than two classes": "classes",
    "Schedule work, or hand SQL to a DBA": "run export counts selftest",
}
# Options go by the names of their parameters. Any that is not listed here is the command's own.
_HEADINGS = {
    "The data": "label score by where db",
    "Labels and weights": "positive negative against_rest predicted weight higher_is_positive",
    "Over time": "period every rolling timezone since until",
    "Outcomes that take time": "horizon event_at scored_at as_of",
    "The baseline": "baseline_where baseline_score baseline_label baseline_weight pooled_baseline",
    "Without labels": "estimated estimated_from estimated_where",
    "A mean over groups": "average average_weight",
    "Output": "format plot plot_label sql bare explain",
    "Saving and gates": "into key replace overwrite require",
    "Labels in a second table, and counts": "labels on from_counts positives negatives",
    "CSV files": "missing header date_format encoding",
    "Running": "plan parallel timeout max_rows verbose",
}
# The short help takes as many of these, from the first on, as there is room for.
_COMMON = "label score by period db where every positive weight format sql plot into require"
_ALSO_COMMON = {
    "estimated": "estimated_from",
    "confusion": "predicted",
    "vintage": "horizon event_at",
    "diagnose": "as_of",
    "report": "as_of",
}
# With --help-all, that makes twenty.
_MOST_OPTIONS = 19


class CommandsByTask(TyperGroup):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        """This help has nothing more to show."""
        return super().parse_args(context, ["--help"] if words == ["--help-all"] else words)

    def format_commands(self, context: Any, formatter: Any) -> None:
        listed = " ".join(_TASKS.values()).split()
        others = " ".join(name for name in self.commands if name not in listed)
        for heading, names in {**_TASKS, "Other commands": others}.items():
            commands = [(name, self.commands.get(name)) for name in names.split()]
            rows = [(name, _first_paragraph(one.help)) for name, one in commands if one]
            # Padded, so that all sections share one column.
            _section(formatter, heading, [(name.ljust(14), text) for name, text in rows])


class GroupedHelp(TyperCommand):
    _shows_all = False

    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        if "--help-all" in words:
            self._shows_all = True
            print(self.get_help(context))
            raise typer.Exit
        # The parser would keep the last of an option's values without a word.
        *_, given = self.make_parser(context).parse_args(list(words))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                names = " or ".join([*option.opts, *option.secondary_opts])
                context.fail(f"The option {names} is given {count} times. Give it once.")
        return super().parse_args(context, words)

    def format_options(self, context: Any, formatter: Any) -> None:
        records = {str(p.name): row for p in self.params if (row := p.get_help_record(context))}
        arguments = [name for name, (names, _) in records.items() if not names.startswith("-")]
        shared = " ".join(_HEADINGS.values()).split()
        own = [name for name in records if name not in (*shared, *arguments)]
        sections = {heading: names.split() for heading, names in _HEADINGS.items()}
        is_short = len(records) - len(arguments) > _MOST_OPTIONS and not self._shows_all
        if is_short:
            wanted = f"{_ALSO_COMMON.get(str(self.name), '')} {_COMMON}".split()
            if "probabilities" in records:
                wanted.insert(0, "predicted")
            common = [name for name in dict.fromkeys(wanted) if name in records]
            kept = common[: _MOST_OPTIONS - len(own)]
            sections = {"Common options": [name for name in shared if name in kept]}
        for heading, names in {
            "Arguments": arguments,
            f"Options of {self.name}": own,
            **sections,
        }.items():
            _section(formatter, heading, [records[name] for name in names if name in records])
        if is_short:
            more = len(records) - len(arguments) - len(own) - len(kept)
            _section(formatter, "More", [("--help-all", f"Also show the {more} other options.")])


def _first_paragraph(text: str | None) -> str:
    return " ".join((text or "").partition("\n\n")[0].split())


def _section(formatter: Any, heading: str, rows: list[tuple[str, str]]) -> None:
    if rows:
        with formatter.section(heading):
            formatter.write_dl(rows)

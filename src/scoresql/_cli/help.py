"""A command's options under headings, the common ones first."""

from collections import Counter
from typing import Any

from typer.core import TyperCommand

from scoresql._model.errors import warn_caller

# By the names of their parameters. Any other option is the command's own.
_COMMON = "source label score by where db"
_HEADINGS = {
    "Labels and scores": "positive negative predicted probability weight lower_is_positive",
    "Over time": "period every rolling timezone since until",
    "Without labels": "estimated estimated_from estimated_where",
    "A mean over groups": "average average_weight",
    "Output": "format plot sql bare explain",
    "Saving and gates": "into key replace require",
    "Labels in a second table, and counts": "labels on from_counts positives negatives",
    "CSV files": "missing no_header date_format encoding",
    "Running": "plan parallel timeout max_rows verbose help",
}


class GroupedHelp(TyperCommand):
    def parse_args(self, context: Any, words: list[str]) -> list[str]:
        """The parser would keep the last of an option's values without a word."""
        *_, given = self.make_parser(context).parse_args(list(words))
        for option, count in Counter(given).items():
            if count > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                warn_caller(f"{option.opts[0]} takes one value, so only the last one is used.")
        return super().parse_args(context, words)

    def format_options(self, context: Any, formatter: Any) -> None:
        records = {p.name: p.get_help_record(context) for p in self.get_params(context)}
        shared = " ".join([_COMMON, *_HEADINGS.values()]).split()
        own = " ".join(str(name) for name in records if name not in shared)
        for heading, names in {
            "Common": _COMMON,
            f"Options of {self.name}": own,
            **_HEADINGS,
        }.items():
            if found := [record for name in names.split() if (record := records.get(name))]:
                with formatter.section(heading):
                    formatter.write_dl(found)

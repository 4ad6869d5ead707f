"""From the user's source to the step `cases`, which every metric begins with."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

from scoresql._model.cases import Cases
from scoresql._model.dialect import Dialect, verbatim
from scoresql._model.fragments import Sql
from scoresql._steps import conversions, outcomes
from scoresql._steps.estimates import estimated
from scoresql._steps.features import FeatureSet, features_of
from scoresql._steps.groups import Groups
from scoresql._steps.rolling import Windows, window_rows
from scoresql._steps.rows import Checks, Precision, Roles, Rows
from scoresql._steps.step import Step, macro, step


@dataclass
class Source:
    """Reads some cases for one statement."""

    cases: Cases
    dialect: Dialect
    # What the request asks to be checked and told. The cases themselves call for further checks.
    checks: Checks = field(default_factory=Checks)
    side: str = "source"
    # The cases that these are compared with: the baseline's, or the source's.
    other: Cases | None = None
    # Are equal rows counted first, with their number as their weight?
    is_tallied: bool = False
    # Does a further step read the result?
    is_averaged: bool = False
    # The rows that the metric has read, which an average may count again.
    rows_read: Rows | None = field(default=None, init=False)

    def second(self, side: str = "baseline") -> "Source":
        """Reads the other cases."""
        assert self.other
        diagnostics = [name for name in self.checks.diagnostics if name == "all_excluded"]
        checks = replace(self.checks, probabilities=False, diagnostics=diagnostics)
        return Source(self.other, self.dialect, checks, side, self.cases)

    @property
    def features(self) -> FeatureSet:
        return features_of(self.cases, self.other)

    @property
    def precision(self) -> Precision:
        type_ = self.cases.profile.types.get("score")
        if "score_bits" in self.cases.columns or not type_:
            return "unknown"
        return "float32" if type_ == "float32" else "float64"

    def read(self, *, compares: bool = False, negated: Collection[str] | None = None) -> Rows:
        """Columns: the groups, `Rows.carried` and the features. A metric may name the step twice,
        and sees the same rows.

        A metric that `compares` scores with thresholds gets is_float32 where their type is unknown.
        The roles that are `negated` are by default the score, where lower is positive.
        """
        cases = self.cases
        if negated is None:
            negated = () if cases.higher_is_positive else ("score",)
        told = ["is_float32"] if compares and self.precision == "unknown" else []
        rows, more = self._as_given(bool(told), negated), [*cases.feature_keys, *told]
        more += outcomes.further_columns(cases, tells_early=False)
        if cases.estimate:
            rows = estimated(rows, more, self._reference(), cases.estimate.bins)
        if cases.period and cases.period.rolling > 1:
            windows = Windows(str(cases.period_key), cases.period, cases.dates)
            repeated = window_rows(rows.step, rows.by, [*rows.carried, *more], windows)
            rows = replace(
                rows.at(repeated), checks=replace(rows.checks, rolling_period=windows.key)
            )
        self.rows_read = rows
        return rows

    def chosen_rows(self) -> Step:
        """The source's columns under the names of their roles, unchanged."""
        return self._first_step("steps/source_rows")

    def source_rows(self) -> Step:
        """The same, with the labels of a CSV file in one spelling."""
        cases, rows = self.cases, self.chosen_rows()
        has_file_labels = cases.is_csv and cases.label_columns and cases.kind != "counts"
        return conversions.file_labels(rows, cases) if has_file_labels else rows

    def _first_step(self, template: str, **arguments: object) -> Step:
        first = step(template, table=self.cases, side=self.side, **arguments).row_wise()
        return replace(first, own_prefix="" if self.side == "source" else f"{self.side}_")

    def _reference(self) -> Rows | None:
        if not (reference := self.cases.reference):
            return None
        return Source(
            reference, self.dialect, Checks(joins_groups=self.checks.joins_groups), "baseline"
        ).read()

    def _as_given(self, tells_precision: bool, negated: Collection[str]) -> Rows:
        cases = self.cases
        aliases = [verbatim(self.dialect.identifier(name)) for name in cases.by]
        by = Groups(cases.group_keys, aliases, cases.profile.types, is_inner=self.is_averaged)
        roles = Roles(
            cases.labels,
            [*cases.numbers, "weight"] if self.is_tallied else cases.numbers,
            cases.keeps_unlabelled,
            is_counted=self.is_tallied or cases.kind == "counts",
            is_negated="score" in negated,
            precision=self.precision,
        )
        checks = replace(
            self.checks,
            labels=conversions.label_checks(cases),
            classes=cases.labels if cases.label_values.classes else (),
            has_join=bool(cases.label_table),
            squares=self.checks.squares and cases.is_weighted,
        )
        if cases.kind == "counts":
            made = self._of_counts(by, roles, tells_precision)
        elif roles.labels or roles.is_counted or tells_precision or not self._has_plain_columns:
            made = self._of_rows(by, roles, tells_precision, negated)
        else:
            made = self._unlabelled(negated)
        return Rows(made.named("cases").row_wise(), by, roles, checks, self.dialect)

    @property
    def _has_plain_columns(self) -> bool:
        """Then a conversion may name a column several times, and needs no step before it."""
        cases = self.cases
        columns = [*cases.columns.values(), *cases.features.columns.values()]
        has_sql = any(isinstance(column, Sql) for column in columns)
        return not (has_sql or cases.label_table or (cases.is_csv and cases.categorical_keys))

    def _unlabelled(self, negated: Collection[str]) -> Step:
        cases = self.cases
        given = {name: macro("source.column", table=cases, name=name) for name in cases.selected}
        converted = given | conversions.features(cases, self.features, given)
        converted |= conversions.numbers(cases, negated, given)
        return self._first_step("steps/cases/unlabelled", converted=converted, is_negated=negated)

    def _of_rows(
        self, by: Groups, roles: Roles, tells_precision: bool, negated: Collection[str]
    ) -> Step:
        cases, rows = self.cases, self.source_rows()
        given = {name: name for name in cases.selected}
        columns = ["repeated_keys", *given] if cases.label_table else list(given)
        further = outcomes.further_columns(cases, "has_early_events" in self.checks.diagnostics)
        if cases.maturity:
            rows, columns = outcomes.outcomes(rows, cases, further)
        if self.is_tallied:
            rows = step("steps/cases/tallies", rows=rows, columns=columns)
        converted: dict[str, object] = {
            **{name: name for name in further},
            **conversions.other_labels(cases, self.dialect),
            **conversions.features(cases, self.features, given),
            **conversions.labels(cases, self.dialect),
            **conversions.numbers(cases, negated, given),
        }
        return step(
            "steps/cases",
            rows=rows,
            by=by,
            converted=converted,
            is_binary=roles.labels and cases.kind != "classes",
            is_named=cases.label_values.positive is not None,
            is_negated=negated,
            has_join=bool(cases.label_table),
            is_tallied=self.is_tallied,
            tells_precision=tells_precision,
        )

    def _of_counts(self, by: Groups, roles: Roles, tells_precision: bool) -> Step:
        rows, is_bare = self.chosen_rows(), "n" not in self.cases.columns
        if tells_precision:
            joins = self.checks.joins_groups and by.keys and not is_bare
            rows = step(
                "steps/cases/typed_counts",
                rows=rows,
                all_rows=rows if joins else None,
                is_bare=is_bare,
            ).row_wise()
        template = "steps/cases/of_bare_counts" if is_bare else "steps/cases/of_counts"
        return step(template, rows=rows, by=by, roles=roles, tells_precision=tells_precision)

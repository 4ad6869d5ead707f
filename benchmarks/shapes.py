"""The tables that are timed, as SQL that PostgreSQL and DuckDB both run."""

from dataclasses import dataclass

from scoresql import Scores


@dataclass(frozen=True)
class Shape:
    name: str
    prevalence: float = 0.05
    score: str = "p"
    weighted: bool = False
    groups: int = 0
    other: bool = False

    def create(self, rows: int) -> str:
        weight = ", 0.5 + random() AS w" * self.weighted
        group = f", CAST(floor(random() * {self.groups}) AS INT) AS g" * bool(self.groups)
        other = ", p + random() / 4 AS other" * self.other
        return f"""
            CREATE TABLE {self.name} AS
            SELECT label, CAST({self.score} AS FLOAT8) AS score{weight}{group}{other}
            FROM (
                SELECT i, label, 1 / (1 + exp(2 - 1.5 * label) * power(1 / u - 1, 0.6)) AS p
                FROM (
                    SELECT i, CAST(random() < {self.prevalence} AS INT) AS label, random() AS u
                    FROM generate_series(1, {rows}) s (i)
                ) drawn
            ) scored
        """

    def scores(self) -> Scores:
        weight, by = "w" if self.weighted else None, ["g"] * bool(self.groups)
        return Scores(self.name, label="label", score="score", weight=weight, by=by)

    def baseline(self) -> str:
        """AUC by GROUP BY score and one running sum, with no checks."""
        w, g = " * w" * self.weighted, "g, " * bool(self.groups)
        return f"""
            SELECT {g}SUM(neg * (tp - pos / 2)) / SUM(pos) / SUM(neg)
            FROM (
                SELECT {g}pos, neg,
                    SUM(pos) OVER ({g and "PARTITION BY g"} ORDER BY score DESC) AS tp
                FROM (
                    SELECT {g}score,
                        CAST(SUM(label{w}) AS FLOAT8) AS pos,
                        CAST(SUM((1 - label){w}) AS FLOAT8) AS neg
                    FROM {self.name}
                    GROUP BY {g}score
                ) counts
            ) running
            {g and "GROUP BY g ORDER BY g"}
        """


DISTINCT = Shape("distinct_scores")
OTHERS = [
    Shape("balanced", prevalence=0.5),
    Shape("mostly_positive", prevalence=0.95),
    Shape("rounded", score="round(p * 10000) / 10000"),
    Shape("skewed", score="CASE WHEN i = 1 THEN 1000 ELSE p * p * p / 100 END"),
    Shape("weighted", weighted=True),
    Shape("groups_20", groups=20),
    Shape("groups_10000", groups=10_000),
]

import argparse
import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import sqlalchemy as sa

from benchmarks import fleet, nights, pull, suites, warehouses
from tests.support.postgresql import cluster

ON_BOTH_ENGINES = {
    "pull": partial(pull.compare, pull.RACES),
    "pandas": partial(pull.compare, pull.PANDAS_RACES),
    "groups": partial(pull.compare, pull.GROUP_RACES),
    "nights": nights.speed,
    "large-fleet": nights.memory,
    "scans": suites.scans,
    "options": suites.options,
    "growth": suites.growth,
}
SUITES = [*ON_BOTH_ENGINES, "spark", "clickhouse", "trino", "startup", "fleet", "faint", "replay"]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description="Prints Markdown tables.")
parser.add_argument("suites", nargs="*", default=SUITES[:1], help=f"any of: {' '.join(SUITES)}")
parser.add_argument("--engine", choices=["postgresql", "duckdb"], default="postgresql")
parser.add_argument("--rows", type=int, default=10_000_000)
parser.add_argument("--repeat", type=int, default=3)
parser.add_argument("--seeds", type=int, default=50, help="the number of simulated fleets")
parser.add_argument("--db", help="a scratch PostgreSQL database, where tables are made and kept")
parser.add_argument("--sets", nargs="+", help="replay: only these data sets")
parser.add_argument("--set-aside", action="store_true", help="replay: also the set kept for last")
parser.add_argument("--only", choices=["quiet", "planted"], help="replay: only these nights")
parser.add_argument("--verbose", action="store_true", help="replay: print false alarms and misses")
given = parser.parse_args()
if unknown := set(given.suites) - set(SUITES):
    parser.error(f"no such suite: {unknown.pop()}")

with ExitStack() as stack:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    engine = duck = sa.create_engine(f"duckdb:///{folder / 'scores.duckdb'}")
    if given.engine == "postgresql" and set(given.suites) & set(ON_BOTH_ENGINES):
        url = sa.make_url(given.db or stack.enter_context(cluster("shared_buffers=2GB")))
        engine = sa.create_engine(url.set(drivername="postgresql+psycopg"))
    size = given.rows, given.repeat
    for name in given.suites:
        if name in ON_BOTH_ENGINES:
            ON_BOTH_ENGINES[name](engine, *size)
        if name == "startup":
            suites.startup(given.repeat, folder)
        # The tests use seeds under 1000.
        if name in ("fleet", "faint"):
            (fleet.rates if name == "fleet" else fleet.sensitivity)(range(1000, 1000 + given.seeds))
        if name == "replay":
            # scikit-learn's threads stay out of the suites that are timed.
            from benchmarks import replay

            replay.report(given.sets, given.set_aside, given.only, given.verbose)
        if name == "spark":
            suites.spark(duck, *size, folder)
        if name in ("clickhouse", "trino"):
            getattr(warehouses, name)(*size, folder)

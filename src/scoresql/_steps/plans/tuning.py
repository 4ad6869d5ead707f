"""The limits of the fast plans."""

from dataclasses import dataclass


@dataclass
class Tuning:
    # 16 bytes each, in every worker: far from the 1 GB that the engine allows an array.
    array_rows: int = 10_000_000
    # Beyond this many, searches in no order mostly miss the processor's cache.
    cached_rows: int = 1_500_000
    # With groups: the values that one process holds in all their arrays, 9 to 18 bytes each.
    gathered_values: int = 30_000_000
    # On DuckDB: the most bins for which a value is compared with each edge in turn.
    compared_edges: int = 50
    # The rows that repay the compiling of one character of SQL to machine code.
    compiled_rows: int = 1000
    sample_rows: int = 20_000
    # Above this share of different scores in the sample, GROUP BY would shrink little.
    many_scores: float = 0.6
    # Significant bits that the scores of one band share: in the plans `Bands` and `TwoLevel`.
    band_bits: int = 9
    partition_bits: int = 14


TUNING = Tuning()

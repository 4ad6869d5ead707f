-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
WITH
-- The source with all its columns, under the session's own settings.
given_65b8e381 AS (SELECT COLUMNS('') FROM scores),
-- The source with all its columns, under the session's own settings.
given_76253233 AS (SELECT COLUMNS('') FROM baseline)
SELECT * FROM (
WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.p AS score
    FROM given_65b8e381 scores
),
-- NaN counts as missing.
cases AS (
    SELECT
        CASE WHEN toTypeName(score) LIKE '%Float32%' THEN 1 ELSE 0 END AS is_float32,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM source_rows
),
-- The only step that names the source.
baseline_source_rows AS (
    SELECT
        baseline.q AS score
    FROM given_76253233 baseline
),
-- NaN counts as missing.
baseline_cases AS (
    SELECT
        CASE WHEN toTypeName(score) LIKE '%Float32%' THEN 1 ELSE 0 END AS is_float32,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM baseline_source_rows
),
-- If one side has float32 scores, so gets the other.
compared_rows AS (
    SELECT
        CASE
            WHEN other_is_float32 = 0 OR ABS(score) > 3.4028235e38 THEN score
            WHEN ABS(score) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(score AS Nullable(Float32)) AS Nullable(Float64))
        END AS score
    FROM cases
    CROSS JOIN (SELECT MAX(is_float32) AS other_is_float32 FROM baseline_cases) other_side
),
-- If one side has float32 scores, so gets the other.
baseline_compared_rows AS (
    SELECT
        CASE
            WHEN other_is_float32 = 0 OR ABS(score) > 3.4028235e38 THEN score
            WHEN ABS(score) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(score AS Nullable(Float32)) AS Nullable(Float64))
        END AS score
    FROM baseline_cases
    CROSS JOIN (SELECT MAX(is_float32) AS other_is_float32 FROM cases) other_side
),
-- Each row with its band: the score rounded to 14 bits.
baseline_banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= 9.7453140114e+288 THEN score
            ELSE score * 549755813889.0
                - (score * 549755813889.0 - score)
        END AS band
    FROM baseline_compared_rows
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
baseline_score_counts AS (
    SELECT
        band,
        score,
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS Nullable(Float64)) AS positives,
        CAST(0 AS Nullable(Float64)) AS negatives,
        MAX(score) AS highest,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        COUNT(*) AS rows_read
    FROM baseline_banded_rows
    GROUP BY band, score
),
-- What each band holds, at its lowest score.
baseline_band_counts AS (
    SELECT
        band,
        MIN(score) AS score,
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS Nullable(Float64)) AS positives,
        CAST(0 AS Nullable(Float64)) AS negatives,
        MAX(score) AS highest,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        COUNT(*) AS rows_read
    FROM baseline_banded_rows
    GROUP BY band
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
baseline_band_ends AS (
    SELECT
        baseline_band_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
        CASE
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM baseline_band_counts
),
-- The counts inside each band.
baseline_running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS positives_inside,
        SUM(negatives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS negatives_inside,
        SUM(rows_read) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS rows_inside
    FROM baseline_score_counts
),
-- True and false positives when each score in turn is the threshold.
baseline_cumulative AS (
    SELECT
        baseline_running_counts.*,
        CASE
            WHEN baseline_band_ends.rows_read IS NULL
                OR (baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score)
                    <> (rows_inside = baseline_band_ends.rows_read)
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score THEN tp
            ELSE LEAST(tp, tp_before + positives_inside)
        END AS tp,
        CASE
            WHEN baseline_band_ends.rows_read IS NULL
                OR (baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score)
                    <> (rows_inside = baseline_band_ends.rows_read)
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score THEN fp
            ELSE LEAST(fp, fp_before + negatives_inside)
        END AS fp,
        total_positives,
        total_negatives,
        fault
    FROM baseline_running_counts
    LEFT JOIN (
        SELECT
            *,
            COALESCE(LAG(tp) OVER (ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (ORDER BY score DESC), 0) AS fp_before
        FROM baseline_band_ends
    ) baseline_band_ends
        ON baseline_band_ends.band IS NOT DISTINCT FROM baseline_running_counts.band
),
-- Bins of equal weight. Equal values stay together, in the bin that holds the middle of their weight.
baseline_quantiles AS (
    SELECT
        LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
            / (total_positives + total_negatives)) * 10 + 1e-9)) AS quantile,
        MIN(score) AS lowest,
        MAX(highest) AS highest,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM baseline_cumulative
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
        / (total_positives + total_negatives)) * 10 + 1e-9))
),
-- A value that fills a bin alone ends it at the next float64, unless a heavier one fills the next bin.
baseline_ends AS (
    SELECT
        neighbours.*,
        CASE
            WHEN next_lowest IS NULL OR lowest < highest OR lowest > 1e+308
                OR next_lowest = next_highest AND next_weight > (positives + negatives) * (1 - 1e-9)
                THEN next_lowest
            ELSE CASE
                WHEN lowest < (-1.7976931348623157e+308) THEN (-1.7976931348623157e+308)
                WHEN ABS(lowest) < 1e-300 THEN lowest + 5e-324
                ELSE lowest + ABS(lowest) * 1.1102230246251568e-16
            END
        END AS high
    FROM (
        SELECT
            baseline_quantiles.*,
            LEAD(lowest) OVER (ORDER BY lowest ASC) AS next_lowest,
            LEAD(highest) OVER (ORDER BY lowest ASC) AS next_highest,
            LEAD(positives + negatives) OVER (ORDER BY lowest ASC) AS next_weight
        FROM baseline_quantiles
    ) neighbours
),
-- Each bin begins where the one before it ends.
baseline_bins AS (
    SELECT
        ROW_NUMBER() OVER (ORDER BY lowest ASC) AS bin,
        LAG(high) OVER (ORDER BY lowest ASC) AS low,
        high,
        lowest,
        positives,
        negatives
    FROM baseline_ends
),
-- Where each bin starts and ends, in the precision of the scores.
bin_edges AS (
    SELECT
        bin,
        CASE WHEN bin > 1 THEN low END AS edge,
        CASE WHEN bin < MAX(bin) OVER () THEN high END AS next_edge
    FROM baseline_bins
),
-- Each row with its bin.
binned_rows AS (
    SELECT
        compared_rows.*,
        toUInt64(1 + arrayCount(edge -> edge <= score, (SELECT groupArray(edge) FROM bin_edges WHERE bin > 1))) AS bin
    FROM compared_rows
),
-- What each bin holds.
bin_counts AS (
    SELECT
        bin,
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS Nullable(Float64)) AS total,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count
    FROM binned_rows
    GROUP BY bin
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        bin_counts.*,
        CASE
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM bin_counts
),
-- The source and the baseline.
both_sides AS (
    SELECT
        both_kinds.*,
        1 AS baseline_group
    FROM (
        SELECT
            0 AS is_baseline, bin,
            n, total, NULL AS low, NULL AS high, NULL AS baseline_total
        FROM checked WHERE fault IS NULL
        UNION ALL
        SELECT
            1, bin,
            NULL, NULL, low, high, positives + negatives
        FROM baseline_bins
    ) both_kinds
),
-- Each group beside its baseline. A faulty baseline gives no rows.
compared AS (
    SELECT
        bin,
        MAX(n) AS n,
        MAX(total) AS total,
        MAX(low) AS low,
        MAX(high) AS high,
        MAX(baseline_total) AS baseline_total
    FROM (
        SELECT baseline_group, bin, n, total, low, high, baseline_total
        FROM both_sides
        WHERE is_baseline = 0
        UNION ALL
        SELECT
            our_groups.baseline_group, bin,
            n, total, low, high, baseline_total
        FROM (SELECT DISTINCT baseline_group FROM both_sides WHERE is_baseline = 0) our_groups
        JOIN (SELECT * FROM both_sides WHERE is_baseline = 1) their_rows
            ON their_rows.baseline_group = our_groups.baseline_group
    ) paired
    CROSS JOIN (
        SELECT COUNT(*) AS baseline_rows
        FROM both_sides
        WHERE is_baseline = 1
    ) whole_baseline
    WHERE baseline_rows > 0
    GROUP BY bin
),
-- Each side's share of weight in each bin.
shares AS (
    SELECT
        CAST(NULL AS Nullable(String)) AS fault,
        bin,
        n,
        low,
        high,
        COALESCE(total, 0) / NULLIF(SUM(total) OVER (), 0) AS actual_share,
        baseline_total / SUM(baseline_total) OVER () AS baseline_share
    FROM compared
)
-- The index. An empty bin counts as a share of 0.0001; a lone bin gives NULL.
SELECT
    CAST(SUM(n) AS Nullable(Int64)) AS n,
    SUM(CASE WHEN COALESCE(low, high) IS NOT NULL THEN
        (CASE WHEN actual_share = 0 THEN 1e-4 ELSE actual_share END
                - baseline_share)
            * LN(CASE WHEN actual_share = 0 THEN 1e-4 ELSE actual_share END
                / baseline_share)
    END) AS psi
FROM shares
GROUP BY fault
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

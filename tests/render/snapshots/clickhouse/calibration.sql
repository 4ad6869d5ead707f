WITH
-- The source with all its columns, under the session's own settings.
given_65b8e381 AS (SELECT COLUMNS('') FROM scores)
SELECT * FROM (
WITH
-- The only step that names this table.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p AS score
    FROM given_65b8e381 scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE WHEN toTypeName(score) LIKE '%Float32%' THEN 1 ELSE 0 END AS is_float32,
        CASE
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'true', '1') THEN 1
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'false', '0') THEN 0
            WHEN toString(label) = '-1' THEN -1
            WHEN lower(toString(label)) NOT IN ('nan', '-nan') THEN 2
        END AS label,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM source_rows
),
-- The range of the bins, over a scale that makes its ends whole numbers if it can.
score_range AS (
    SELECT
        MAX(is_float32) AS is_float32,
        0.0 AS range_low,
        1.0 AS range_high,
        1.0 AS scale
    FROM cases
),
-- Bins of equal width. One division makes each edge, so that 3 / 20 is the same number as 0.15.
bins AS (
    SELECT
        bin,
        is_float32,
        CASE
            WHEN bin = 1 THEN range_low / scale
            ELSE (range_low * 10 + (range_high - range_low) * (bin - 1)) / (10 * scale)
        END AS low,
        CASE
            WHEN bin = 10 THEN range_high / scale
            ELSE (range_low * 10 + (range_high - range_low) * bin) / (10 * scale)
        END AS high
    FROM (SELECT number + 1 AS bin FROM numbers(10)) numbers
    CROSS JOIN score_range
),
-- Where each bin starts and ends, in the precision of the scores.
bin_edges AS (
    SELECT
        bin,
        CASE WHEN bin > 1 THEN CASE
            WHEN is_float32 = 0 OR ABS(low) > 3.4028235e38 THEN low
            WHEN ABS(low) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(low AS Nullable(Float32)) AS Nullable(Float64))
        END END AS edge,
        CASE WHEN bin < MAX(bin) OVER () THEN CASE
            WHEN is_float32 = 0 OR ABS(high) > 3.4028235e38 THEN high
            WHEN ABS(high) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(high AS Nullable(Float32)) AS Nullable(Float64))
        END END AS next_edge
    FROM bins
),
-- Each row with its bin.
binned_rows AS (
    SELECT
        cases.*,
        toUInt64(1 + arrayCount(edge -> edge <= score, (SELECT groupArray(edge) FROM bin_edges WHERE bin > 1))) AS bin
    FROM cases
),
-- What each bin holds.
bin_counts AS (
    SELECT
        bin,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND score BETWEEN 0 AND 1
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(CASE WHEN label IS NOT NULL AND score NOT BETWEEN 0 AND 1 THEN score END) AS improbable
    FROM binned_rows
    GROUP BY bin
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        bin_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
            WHEN SUM(improbable) OVER () > 0 THEN 'not probabilities'
        END AS fault
    FROM bin_counts
),
-- The bins that hold any weight.
bin_rates AS (
    SELECT
        bin,
        CAST(bin - 1 AS Nullable(Float64)) / 10 AS low,
        CAST(bin AS Nullable(Float64)) / 10 AS high,
        SUM(positives + negatives) AS total,
        SUM(score_sum) / SUM(positives + negatives) AS mean_score,
        SUM(positives) / SUM(positives + negatives) AS observed_rate
    FROM checked
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY bin
)
-- The calibration error is the mean gap between the two, each bin counting by its weight.
SELECT
    bin,
    low,
    high,
    total,
    mean_score,
    observed_rate,
    SUM(total * (ABS(mean_score - observed_rate))) OVER ()
        / NULLIF(SUM(total) OVER (), 0) AS ece
FROM bin_rates
ORDER BY bin ASC
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

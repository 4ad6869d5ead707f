WITH
-- The only step that names this table.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p AS score
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE WHEN TYPEOF(score) = 'float' THEN 1 ELSE 0 END AS is_float32,
        CASE
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '1', TRY_CAST(label AS DOUBLE) = 1) THEN 1
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '0', TRY_CAST(label AS DOUBLE) = 0) THEN 0
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '-1', TRY_CAST(label AS DOUBLE) = -1) THEN -1
            WHEN CAST(label AS STRING) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE), CAST('NaN' AS DOUBLE)) AS score
    FROM source_rows
),
-- The range of the bins, over a scale that makes its ends whole numbers if it can.
score_range AS (
    SELECT
        MAX(is_float32) AS is_float32,
        CAST('0.0' AS DOUBLE) AS range_low,
        CAST('1.0' AS DOUBLE) AS range_high,
        CAST('1.0' AS DOUBLE) AS scale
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
    FROM (SELECT EXPLODE(SEQUENCE(1, 10)) AS bin) numbers
    CROSS JOIN score_range
),
-- Where each bin starts and ends, in the precision of the scores.
bin_edges AS (
    SELECT
        bin,
        CASE WHEN bin > 1 THEN CASE
            WHEN is_float32 = 0 OR ABS(low) > 3.4028235e38 THEN low
            WHEN ABS(low) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(low AS FLOAT) AS DOUBLE)
        END END AS edge,
        CASE WHEN bin < MAX(bin) OVER () THEN CASE
            WHEN is_float32 = 0 OR ABS(high) > 3.4028235e38 THEN high
            WHEN ABS(high) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(high AS FLOAT) AS DOUBLE)
        END END AS next_edge
    FROM bins
),
-- Each row with its bin.
binned_rows AS (
    SELECT
        cases.*,
        bin
    FROM cases
    LEFT JOIN bin_edges
        ON (score >= edge OR edge IS NULL)
        AND (score < next_edge OR next_edge IS NULL)
),
-- What each bin holds.
bin_counts AS (
    SELECT
        bin,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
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
-- What the next step puts beside each row. A join costs less here than a window.
checked_totals AS (
    SELECT
        CASE
            WHEN MIN(min_other_label) <> MAX(max_other_label) THEN 'unexpected label'
            WHEN MAX(max_other_label) NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
            WHEN SUM(improbable) > 0 THEN 'not probabilities'
        END AS fault
    FROM bin_counts
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        bin_counts.*,
        fault
    FROM bin_counts
    CROSS JOIN checked_totals
),
-- The bins that hold any weight.
bin_rates AS (
    SELECT
        bin,
        CAST(bin - 1 AS DOUBLE) / 10 AS low,
        CAST(bin AS DOUBLE) / 10 AS high,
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

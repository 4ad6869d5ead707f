WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.p AS score
    FROM scores
),
-- NaN counts as missing.
cases AS (
    SELECT
        CASE WHEN TYPEOF(score) = 'real' THEN 1 ELSE 0 END AS is_float32,
        IF(IS_NAN(CAST(score AS DOUBLE)), NULL, CAST(score AS DOUBLE) + 0) AS score
    FROM source_rows
),
-- The only step that names the source.
baseline_source_rows AS (
    SELECT
        baseline.q AS score
    FROM baseline
),
-- NaN counts as missing.
baseline_cases AS (
    SELECT
        CASE WHEN TYPEOF(score) = 'real' THEN 1 ELSE 0 END AS is_float32,
        IF(IS_NAN(CAST(score AS DOUBLE)), NULL, CAST(score AS DOUBLE) + 0) AS score
    FROM baseline_source_rows
),
-- If one side has float32 scores, so gets the other.
compared_rows AS (
    SELECT
        CASE
            WHEN other_is_float32 = 0 OR ABS(score) > 3.4028235e38 THEN score
            WHEN ABS(score) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(score AS REAL) AS DOUBLE)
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
            ELSE CAST(CAST(score AS REAL) AS DOUBLE)
        END AS score
    FROM baseline_cases
    CROSS JOIN (SELECT MAX(is_float32) AS other_is_float32 FROM cases) other_side
),
-- One row for each distinct score, so that ties form one point.
baseline_score_counts AS (
    SELECT
        score,
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS DOUBLE) AS positives,
        CAST(0 AS DOUBLE) AS negatives,
        MAX(score) AS highest,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count
    FROM baseline_compared_rows
    GROUP BY score
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
baseline_cumulative AS (
    SELECT
        baseline_score_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
        CASE
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM baseline_score_counts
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
            WHEN next_lowest IS NULL OR lowest < highest OR lowest > DOUBLE '1e+308'
                OR next_lowest = next_highest AND next_weight > (positives + negatives) * (1 - 1e-9)
                THEN next_lowest
            ELSE CASE
                WHEN lowest < DOUBLE '-1.7976931348623157e+308' THEN DOUBLE '-1.7976931348623157e+308'
                WHEN ABS(lowest) < DOUBLE '1e-300' THEN lowest + DOUBLE '5e-324'
                ELSE lowest + ABS(lowest) * DOUBLE '1.1102230246251568e-16'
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
        bin
    FROM compared_rows
    LEFT JOIN bin_edges
        ON (score >= edge OR edge IS NULL)
        AND (score < next_edge OR next_edge IS NULL)
),
-- What each bin holds.
bin_counts AS (
    SELECT
        bin,
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS DOUBLE) AS total,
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
        CAST(NULL AS VARCHAR) AS fault,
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
    CAST(SUM(n) AS BIGINT) AS n,
    SUM(CASE WHEN COALESCE(low, high) IS NOT NULL THEN
        (CASE WHEN actual_share = 0 THEN 1e-4 ELSE actual_share END
                - baseline_share)
            * LN(CASE WHEN actual_share = 0 THEN 1e-4 ELSE actual_share END
                / baseline_share)
    END) AS psi
FROM shares
GROUP BY fault

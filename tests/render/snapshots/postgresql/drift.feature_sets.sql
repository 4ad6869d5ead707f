-- Plan: each row finds its bins of all features at once, at any size.
WITH
-- The only step that reads the baseline. NaN counts as missing.
baseline_cases AS (
    SELECT
        NULLIF(CAST(baseline.age AS DOUBLE PRECISION), 'NaN') AS feature_1,
        NULLIF(CAST(baseline.income AS DOUBLE PRECISION), 'NaN') AS feature_2
    FROM baseline
),
-- Each row once for each feature.
baseline_feature_values AS (
    SELECT
        UNNEST(ARRAY[feature_1, feature_2]) AS feature_value,
        UNNEST(ARRAY[1, 2]) AS feature_number
    FROM baseline_cases
),
-- One row for each distinct value.
baseline_value_counts AS (
    SELECT
        feature_number,
        feature_value AS lowest,
        CAST(COUNT(*) AS DOUBLE PRECISION) AS total
    FROM baseline_feature_values
    GROUP BY feature_number, feature_value
),
-- With few values, each has a bin. Otherwise a value goes to the bin that holds the middle of its weight.
baseline_ranked_values AS (
    SELECT
        baseline_value_counts.*,
        CASE
            WHEN lowest IS NULL THEN NULL
            WHEN COUNT(lowest) OVER (PARTITION BY feature_number) <= 10 THEN ROW_NUMBER() OVER rising
            ELSE LEAST(10, 1 + FLOOR(1e-9 + 10 * (SUM(total) OVER (rising ROWS UNBOUNDED PRECEDING) - total / 2)
                / SUM(CASE WHEN lowest IS NOT NULL THEN total END) OVER (PARTITION BY feature_number)))
        END AS quantile
    FROM baseline_value_counts
    WINDOW rising AS (PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST)
),
-- The counts in each bin.
baseline_quantiles AS (
    SELECT
        feature_number,
        MIN(lowest) AS lowest,
        MAX(lowest) AS highest,
        MIN(CASE WHEN total > 1 THEN lowest END) AS lowest_tie,
        SUM(COUNT(lowest)) OVER (PARTITION BY feature_number) AS value_count,
        SUM(total) AS total
    FROM baseline_ranked_values
    GROUP BY feature_number, quantile
),
-- An edge goes halfway between two values (0), just above a frequent value (1), or just below a tied value (-1).
baseline_gaps AS (
    SELECT
        baseline_quantiles.*,
        LAG(highest) OVER rising AS below,
        POWER(10, FLOOR(LN(LEAST(2e4, GREATEST(2e-4, ABS(lowest)))) / 2.302585) - 5) AS margin,
        CASE
            WHEN value_count <= 10 AND GREATEST(total, LAG(total) OVER rising) * 1.999998
                <= SUM(CASE WHEN lowest IS NOT NULL THEN total END) OVER (PARTITION BY feature_number) THEN 0
            WHEN LAG(CASE WHEN lowest = highest THEN lowest_tie END) OVER rising IS NOT NULL
                AND (lowest < highest OR total < 0.999999 * LAG(total) OVER rising) THEN 1
            WHEN value_count <= 10 OR lowest = lowest_tie AND lowest <> FLOOR(lowest) THEN -1
        END AS edge_side
    FROM baseline_quantiles
    WINDOW rising AS (PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST)
),
-- A bin is low <= value < the next bin's low. An edge inside a gap is rounded to ten decimals.
baseline_bins AS MATERIALIZED (
    SELECT
        baseline_gaps.*,
        CASE WHEN lowest IS NOT NULL THEN ROW_NUMBER() OVER rising
            + CASE WHEN value_count = 1 AND ABS(lowest) < 1e99 THEN 1 ELSE 0 END END AS bin,
        CASE
            WHEN value_count = 1 AND ABS(lowest) < 1e99 THEN lowest - 1e-13 * GREATEST(0.01, ABS(lowest))
            WHEN below IS NULL OR lowest IS NULL THEN NULL
            WHEN edge_side IS NULL OR lowest > 1e12 OR below NOT BETWEEN -1e12 AND lowest - 2 * margin THEN lowest
            ELSE ROUND(1e10 * CASE edge_side WHEN 0 THEN (below + lowest) / 2 WHEN -1 THEN lowest - margin
                ELSE LEAST((below + lowest) / 2, below + LAG(margin) OVER rising) END) / 1e10
        END AS low
    FROM baseline_gaps
    WINDOW rising AS (PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST)
),
-- The only step that reads the source. NaN counts as missing.
cases AS (
    SELECT
        NULLIF(CAST(scores.age AS DOUBLE PRECISION), 'NaN') AS feature_1,
        NULLIF(CAST(scores.income AS DOUBLE PRECISION), 'NaN') AS feature_2
    FROM scores
),
-- The edges of the baseline's bins. The bin of a constant also ends, so that it holds no other value.
baseline_feature_edges AS MATERIALIZED (
    SELECT feature_number, low FROM baseline_bins
    UNION ALL
    SELECT feature_number, lowest + 1e-13 * GREATEST(0.01, ABS(lowest)) FROM baseline_bins
    WHERE value_count = 1 AND ABS(lowest) < 1e99
),
-- The edges of each feature as an array.
baseline_edge_lists AS (
    SELECT
        ARRAY(SELECT low FROM baseline_feature_edges WHERE feature_number = 1 AND low IS NOT NULL
            ORDER BY 1 ASC) AS edges_1,
        ARRAY(SELECT low FROM baseline_feature_edges WHERE feature_number = 2 AND low IS NOT NULL
            ORDER BY 1 ASC) AS edges_2
),
-- Each row with its bin of each feature. The bin of a missing value or a category is 0.
feature_bins AS (
    SELECT
        COALESCE(1 + WIDTH_BUCKET(feature_1, COALESCE(edges_1, '{}')), 0) AS bin_1,
        COALESCE(1 + WIDTH_BUCKET(feature_2, COALESCE(edges_2, '{}')), 0) AS bin_2
    FROM cases
    CROSS JOIN baseline_edge_lists
    OFFSET '0' -- keeps the planner from merging this step into the next
),
-- The counts in each bin of each feature, from one read. A row is not repeated for each feature.
bin_counts AS (
    SELECT
        CASE
            WHEN bin_1 IS NOT NULL THEN 1
            WHEN bin_2 IS NOT NULL THEN 2
        END AS feature_number,
        NULLIF(COALESCE(bin_1, bin_2), 0) AS bin,
        CAST(COUNT(*) AS DOUBLE PRECISION) AS total
    FROM feature_bins
    GROUP BY GROUPING SETS (bin_1, bin_2)
),
-- The kind of each bin: 1 a range, 2 a category, 3 a special value, 4 missing, 5 unseen in the baseline.
kinds AS (
    SELECT
        both_sides.*,
        CASE
            WHEN bin IS NULL THEN 4
            WHEN SUM(baseline_total) OVER (PARTITION BY feature_number, bin) = 0 THEN 5
            ELSE 1
        END AS kind_number
    FROM (
        SELECT feature_number, bin, total AS n, total, 0 AS baseline_n, 0 AS baseline_total
        FROM bin_counts
        UNION ALL
        SELECT feature_number, bin, 0, 0, total, total
        FROM baseline_bins
    ) both_sides
),
-- Each side's share of weight in each bin. All unseen values form one bin.
shares AS (
    SELECT
        feature_number,
        kind_number,
        CASE WHEN kind_number < 5 THEN bin END AS bin,
        SUM(n) AS n,
        SUM(total) / NULLIF(SUM(SUM(total)) OVER (PARTITION BY feature_number), 0) AS actual_share,
        SUM(baseline_total) / NULLIF(SUM(SUM(baseline_total)) OVER (PARTITION BY feature_number), 0) AS baseline_share,
        LEAST(SUM(SUM(total)) OVER (), SUM(SUM(baseline_total)) OVER ()) AS fewest_rows
    FROM kinds
    GROUP BY feature_number, kind_number, CASE WHEN kind_number < 5 THEN bin END
)
-- Each feature's index. An empty bin counts as a share of 0.0001.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'age'
        WHEN 2 THEN 'income'
    END AS TEXT) AS feature,
    CAST(SUM(n) AS BIGINT) AS n,
    SUM((CASE actual_share WHEN 0 THEN 1e-4 ELSE actual_share END
            - CASE baseline_share WHEN 0 THEN 1e-4 ELSE baseline_share END)
        * LN(CASE actual_share WHEN 0 THEN 1e-4 ELSE actual_share END
                / CASE baseline_share WHEN 0 THEN 1e-4 ELSE baseline_share END)) AS psi,
    SUM(CASE WHEN kind_number = 4 THEN 1 ELSE 0 END * actual_share) AS missing_rate,
    SUM(CASE WHEN kind_number = 4 THEN 1 ELSE 0 END * baseline_share) AS baseline_missing_rate
FROM shares
WHERE fewest_rows > 0
GROUP BY feature_number
ORDER BY feature_number ASC

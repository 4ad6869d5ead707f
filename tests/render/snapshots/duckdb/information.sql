WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2,
        scores.y AS label
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        NULLIF(CAST(feature_1 AS DOUBLE), 'NaN') AS feature_1,
        CASE WHEN CAST(feature_2 AS VARCHAR) NOT IN ('nan', '-nan', 'NaN')
            THEN REGEXP_REPLACE(CAST(feature_2 AS VARCHAR), '[.]0+$', '')
        END AS feature_2,
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS VARCHAR) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS VARCHAR) NOT IN ('nan', '-nan', 'NaN') THEN 2
        END AS label
    FROM source_rows
),
-- Each row once for each feature.
feature_rows AS (
    SELECT
        label,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS DOUBLE)
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS VARCHAR)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN GENERATE_SERIES(1, 2) AS numbers (bin)
),
-- A feature's value takes the place of the score, for its quantiles.
feature_values AS (
    SELECT
        feature_number,
        category,
        label,
        CASE WHEN feature_value IS NULL THEN 0 ELSE 1 END AS is_number,
        CAST(COALESCE(feature_value, 0) AS DOUBLE) AS score
    FROM feature_rows
),
-- One row for each distinct score, so that ties form one point.
score_counts AS (
    SELECT
        feature_number,
        category,
        is_number,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM feature_values
    GROUP BY feature_number, category, is_number, score
),
-- True and false positives when each score in turn is the threshold.
cumulative_so_far AS MATERIALIZED (
    SELECT
        *,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp
    FROM score_counts
),
-- The same, with the totals that they end at. The fault is NULL on sound input.
cumulative AS MATERIALIZED (
    SELECT
        cumulative_so_far.*,
        total_positives,
        total_negatives,
        fault
    FROM cumulative_so_far
    JOIN (
        SELECT
            feature_number,
            category,
            is_number,
            MAX(tp) AS total_positives,
            MAX(fp) AS total_negatives
        FROM cumulative_so_far
        GROUP BY feature_number, category, is_number
    ) totals
        ON totals.feature_number IS NOT DISTINCT FROM cumulative_so_far.feature_number
        AND totals.category IS NOT DISTINCT FROM cumulative_so_far.category
        AND totals.is_number IS NOT DISTINCT FROM cumulative_so_far.is_number
    CROSS JOIN (
        SELECT
            CASE
                WHEN MIN(min_other_label) <> MAX(max_other_label) THEN 'unexpected label'
                WHEN MAX(max_other_label) NOT IN (0, -1) THEN 'unexpected label'
                WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
            END AS fault
        FROM cumulative_so_far
    ) verdict
),
-- Bins of equal weight. Equal values stay together, in the bin that holds the middle of their weight.
quantiles AS (
    SELECT
        feature_number,
        category,
        is_number,
        LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
            / (total_positives + total_negatives)) * 10 + 1e-9)) AS quantile,
        MIN(score) AS lowest,
        MAX(highest) AS highest,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM cumulative
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY feature_number, category, is_number, LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
        / (total_positives + total_negatives)) * 10 + 1e-9))
),
-- A value that fills a bin alone ends it at the next float64, unless a heavier one fills the next bin.
ends AS (
    SELECT
        neighbours.*,
        CASE
            WHEN next_lowest IS NULL OR lowest < highest OR lowest > CAST('1e+308' AS DOUBLE)
                OR next_lowest = next_highest AND next_weight > (positives + negatives) * (1 - 1e-9)
                THEN next_lowest
            ELSE CASE
                WHEN lowest < CAST('-1.7976931348623157e+308' AS DOUBLE) THEN CAST('-1.7976931348623157e+308' AS DOUBLE)
                WHEN ABS(lowest) < CAST('1e-300' AS DOUBLE) THEN lowest + CAST('5e-324' AS DOUBLE)
                ELSE lowest + ABS(lowest) * CAST('1.1102230246251568e-16' AS DOUBLE)
            END
        END AS high
    FROM (
        SELECT
            quantiles.*,
            LEAD(lowest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_lowest,
            LEAD(highest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_highest,
            LEAD(positives + negatives) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_weight
        FROM quantiles
    ) neighbours
),
-- Each bin begins where the one before it ends.
bins AS (
    SELECT
        feature_number,
        category,
        is_number,
        ROW_NUMBER() OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS bin,
        LAG(high) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS low,
        high,
        lowest,
        positives,
        negatives
    FROM ends
),
-- The bins of all features. That of a constant holds no other value.
feature_bins AS (
    SELECT
        feature_number,
        category,
        CASE WHEN is_number = 1 THEN bin END AS bin,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < CAST('1e+308' AS DOUBLE)
            THEN lowest
            ELSE low
        END AS low,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < CAST('1e+308' AS DOUBLE)
            THEN CASE
                WHEN lowest < CAST('-1.7976931348623157e+308' AS DOUBLE) THEN CAST('-1.7976931348623157e+308' AS DOUBLE)
                WHEN ABS(lowest) < CAST('1e-300' AS DOUBLE) THEN lowest + CAST('5e-324' AS DOUBLE)
                ELSE lowest + ABS(lowest) * CAST('1.1102230246251568e-16' AS DOUBLE)
            END
            ELSE high
        END AS high,
        positives,
        negatives
    FROM bins
),
-- Each bin's share of each class. A class that it lacks counts as a share of 0.0001.
shares AS (
    SELECT
        totalled.*,
        CASE
            WHEN category IS NULL AND bin IS NULL THEN 3
            WHEN bin IS NULL THEN 2
            ELSE 1
        END AS kind_number,
        CASE WHEN all_positives > 0 THEN
            CASE WHEN positives / all_positives = 0 THEN 1e-4 ELSE positives / all_positives END
        END AS positive_share,
        CASE WHEN all_negatives > 0 THEN
            CASE WHEN negatives / all_negatives = 0 THEN 1e-4 ELSE negatives / all_negatives END
        END AS negative_share
    FROM (
        SELECT
            feature_bins.*,
            SUM(positives) OVER (PARTITION BY feature_number) AS all_positives,
            SUM(negatives) OVER (PARTITION BY feature_number) AS all_negatives
        FROM feature_bins
    ) totalled
)
-- Each feature's information value. A group with no usable rows keeps its row.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'q'
        WHEN 2 THEN 'guess'
    END AS VARCHAR) AS feature,
    CAST(SUM(n) AS BIGINT) AS n,
    SUM(term) AS iv
FROM (
    SELECT feature_number, 0 AS n, (negative_share
            - positive_share)
        * LN(negative_share
            / positive_share) AS term
    FROM shares
    UNION ALL
    SELECT feature_number, n, NULL
    FROM cumulative
    WHERE fault IS NULL
) terms
GROUP BY feature_number
ORDER BY feature_number ASC

WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2,
        scores.y AS label,
        scores.p AS score
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        NULLIF(CAST(feature_1 AS DOUBLE), CAST('NaN' AS DOUBLE)) AS feature_1,
        CASE WHEN CAST(feature_2 AS STRING) <> 'NaN'
            THEN REGEXP_REPLACE(CAST(feature_2 AS STRING), '[.]0+$', '')
        END AS feature_2,
        CASE
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '1', TRY_CAST(label AS DOUBLE) = 1) THEN 1
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '0', TRY_CAST(label AS DOUBLE) = 0) THEN 0
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '-1', TRY_CAST(label AS DOUBLE) = -1) THEN -1
            WHEN CAST(label AS STRING) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE), CAST('NaN' AS DOUBLE)) AS score
    FROM source_rows
),
-- Each row once for each feature.
cut_feature_rows AS (
    SELECT
        label,
        score,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS DOUBLE)
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS STRING)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN (SELECT EXPLODE(SEQUENCE(1, 2)) AS bin) numbers
),
-- A feature's value takes the place of the score, for its quantiles.
cut_feature_values AS (
    SELECT
        feature_number,
        category,
        label,
        CASE WHEN feature_value IS NULL THEN 0 ELSE 1 END AS is_number,
        CASE WHEN score IS NOT NULL THEN COALESCE(feature_value, 0) END AS score
    FROM cut_feature_rows
),
-- One row for each distinct score, so that ties form one point.
cut_score_counts AS (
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
    FROM cut_feature_values
    GROUP BY feature_number, category, is_number, score
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
cut_cumulative AS (
    SELECT
        cut_score_counts.*,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp,
        SUM(positives) OVER (PARTITION BY feature_number, category, is_number) AS total_positives,
        SUM(negatives) OVER (PARTITION BY feature_number, category, is_number) AS total_negatives,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM cut_score_counts
),
-- Bins of equal weight. Equal values stay together, in the bin that holds the middle of their weight.
cut_quantiles AS (
    SELECT
        feature_number,
        category,
        is_number,
        LEAST(2, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
            / (total_positives + total_negatives)) * 2 + 1e-9)) AS quantile,
        MIN(score) AS lowest,
        MAX(highest) AS highest,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM cut_cumulative
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY feature_number, category, is_number, LEAST(2, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
        / (total_positives + total_negatives)) * 2 + 1e-9))
),
-- A value that fills a bin alone ends it at the next float64, unless a heavier one fills the next bin.
cut_ends AS (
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
            cut_quantiles.*,
            LEAD(lowest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_lowest,
            LEAD(highest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_highest,
            LEAD(positives + negatives) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_weight
        FROM cut_quantiles
    ) neighbours
),
-- Each bin begins where the one before it ends.
cut_bins AS (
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
    FROM cut_ends
),
-- The bins of all features. That of a constant holds no other value.
cut_feature_bins AS (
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
    FROM cut_bins
),
-- Where each range starts, and where the last ends if it does.
edges AS (
    SELECT feature_number, bin, COALESCE(low, CAST('-inf' AS DOUBLE)) AS edge
    FROM cut_feature_bins
    WHERE bin IS NOT NULL
    UNION ALL
    SELECT feature_number, 2, high
    FROM cut_feature_bins
    WHERE bin = 1 AND low IS NOT NULL
),
-- Each row once for each feature.
rows_to_bin AS (
    SELECT
        label,
        score,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS DOUBLE)
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS STRING)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN (SELECT EXPLODE(SEQUENCE(1, 2)) AS bin) numbers
),
-- Each with its bin.
binned_rows AS (
    SELECT
        label,
        score,
        feature_value,
        feature_number,
        category,
        CASE WHEN feature_value IS NOT NULL THEN COALESCE(bin, 0) END AS bin
    FROM rows_to_bin
    LEFT JOIN (
        SELECT feature_number AS edge_feature, bin, edge, LEAD(edge) OVER (PARTITION BY feature_number ORDER BY bin ASC) AS next_edge
        FROM edges
    ) ranges
        ON edge_feature = feature_number AND feature_value >= edge AND (feature_value < next_edge OR next_edge IS NULL)
),
-- One row for each distinct score, so that ties form one point.
score_counts AS (
    SELECT
        feature_number,
        category,
        bin,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        MIN(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS lowest,
        MAX(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS highest,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND ABS(score) < CAST('1e+100' AS DOUBLE)
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN label IS NOT NULL AND ABS(score) >= CAST('1e+100' AS DOUBLE) THEN score END) AS infinite,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM binned_rows
    GROUP BY feature_number, category, bin, score
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
cumulative AS (
    SELECT
        score_counts.*,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, bin ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, bin ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp,
        SUM(positives) OVER (PARTITION BY feature_number, category, bin) AS total_positives,
        SUM(negatives) OVER (PARTITION BY feature_number, category, bin) AS total_negatives,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM score_counts
),
-- What the next step puts beside each row. A join costs less here than a window.
centred_totals AS (
    SELECT
        feature_number,
        category,
        bin,
        SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
            / NULLIF(SUM(positives), 0) AS roc_auc
    FROM cumulative
    GROUP BY feature_number, category, bin
),
-- The area, beside each piece of the curve.
centred AS (
    SELECT
        cumulative.*,
        roc_auc
    FROM cumulative
    JOIN centred_totals
        ON centred_totals.feature_number IS NOT DISTINCT FROM cumulative.feature_number
        AND centred_totals.category IS NOT DISTINCT FROM cumulative.category
        AND centred_totals.bin IS NOT DISTINCT FROM cumulative.bin
),
-- How far the placements of each piece lie from the area.
deviations AS (
    SELECT
        centred.*,
        (total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0) - roc_auc AS positive_deviation,
        (tp - positives / 2) / NULLIF(total_positives, 0) - roc_auc AS negative_deviation
    FROM centred
    WHERE fault IS NULL
),
-- AUC is the chance that a positive outranks a negative; ties count half.
areas AS (
    SELECT
        feature_number,
        category,
        bin,
        CAST(SUM(n) AS BIGINT) AS n,
        CAST(SUM(row_count - n) AS BIGINT) AS n_excluded,
        SUM(positives) AS positives,
        SUM(positives) AS positive_rows,
        SUM(positives * (CASE WHEN ABS(positive_deviation) < 1e-50 THEN 0
            ELSE positive_deviation * positive_deviation END)) AS positive_spread,
        SUM(negatives) AS negatives,
        SUM(negatives) AS negative_rows,
        SUM(negatives * (CASE WHEN ABS(negative_deviation) < 1e-50 THEN 0
            ELSE negative_deviation * negative_deviation END)) AS negative_spread,
        MIN(lowest) AS lowest,
        MAX(highest) AS highest,
        SUM(score_sum) AS score_sum,
        SUM(infinite) AS infinite,
        MAX(roc_auc) AS roc_auc
    FROM deviations
    GROUP BY feature_number, category, bin
),
-- DeLong's standard error.
standard_errors AS (
    SELECT
        areas.*,
        SQRT(
            positive_spread / NULLIF(positives, 0) / NULLIF(positives, 0)
                * positive_rows / NULLIF(positive_rows - 1, 0)
            + negative_spread / NULLIF(negatives, 0) / NULLIF(negatives, 0)
                * negative_rows / NULLIF(negative_rows - 1, 0)
        ) AS standard_error
    FROM areas
)
-- The surest weakness is the segment whose interval ends lowest.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'q'
        WHEN 2 THEN 'guess'
    END AS STRING) AS feature,
    CASE
        WHEN bin IS NULL THEN category
        WHEN lowest = highest THEN CASE WHEN lowest = 0 OR ABS(lowest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(lowest AS DECIMAL(30, 6)) AS STRING), '[.]?0+$', '')
            ELSE CAST(lowest AS STRING)
        END
        ELSE CASE WHEN lowest = 0 OR ABS(lowest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(lowest AS DECIMAL(30, 6)) AS STRING), '[.]?0+$', '')
            ELSE CAST(lowest AS STRING)
        END || ' to ' || CASE WHEN highest = 0 OR ABS(highest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(highest AS DECIMAL(30, 6)) AS STRING), '[.]?0+$', '')
            ELSE CAST(highest AS STRING)
        END
    END AS segment,
    n,
    positives,
    positives / NULLIF(positives + negatives, 0) AS prevalence,
    CASE WHEN infinite = 0 THEN score_sum / NULLIF(positives + negatives, 0) END AS mean_score,
    roc_auc,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc > 1 - 1e-14 THEN POWER(CAST('0.025' AS DOUBLE), CAST('1.0' AS DOUBLE) / LEAST(positive_rows, negative_rows))
        ELSE GREATEST(0, roc_auc - CAST('1.9599639845400536' AS DOUBLE) * standard_error)
    END AS roc_auc_low,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc < 1e-14 THEN 1 - POWER(CAST('0.025' AS DOUBLE), CAST('1.0' AS DOUBLE) / LEAST(positive_rows, negative_rows))
        ELSE LEAST(1, roc_auc + CAST('1.9599639845400536' AS DOUBLE) * standard_error)
    END AS roc_auc_high
FROM standard_errors
WHERE n >= 1
ORDER BY roc_auc_high ASC NULLS LAST,
    feature_number ASC,
    bin ASC NULLS LAST,
    category ASC NULLS LAST

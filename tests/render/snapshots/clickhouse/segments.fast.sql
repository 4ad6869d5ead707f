-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
WITH
-- The source with all its columns, under the session's own settings.
given_65b8e381 AS (SELECT COLUMNS('') FROM scores)
SELECT * FROM (
WITH
-- The only step that names this table.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2,
        scores.y AS label,
        scores.p AS score
    FROM given_65b8e381 scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        IF(isNaN(CAST(feature_1 AS Nullable(Float64))), NULL, CAST(feature_1 AS Nullable(Float64)) + 0) AS feature_1,
        CASE WHEN lower(toString(feature_2)) NOT IN ('nan', '-nan')
            THEN REGEXP_REPLACE(REGEXP_REPLACE(CAST(feature_2 AS Nullable(String)), '[.]0+$', ''), '^-0$', '0')
        END AS feature_2,
        CASE
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'true', '1') THEN 1
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'false', '0') THEN 0
            WHEN toString(label) = '-1' THEN -1
            WHEN lower(toString(label)) NOT IN ('nan', '-nan') THEN 2
        END AS label,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM source_rows
),
-- Each row once for each feature.
feature_values AS (
    SELECT
        label,
        score,
        feature_value,
        category,
        feature_number
    FROM cases
    ARRAY JOIN
        [feature_1, CAST(NULL AS Nullable(Float64))] AS feature_value,
        [CAST(NULL AS Nullable(String)), feature_2] AS category,
        range(1, 3) AS feature_number
),
-- One row for each distinct value.
cut_value_counts AS (
    SELECT
        feature_number,
        CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END AS lowest,
        CAST(COUNT(CASE WHEN label IS NOT NULL THEN score END) AS Nullable(Float64)) AS total
    FROM feature_values
    GROUP BY feature_number, CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END
),
-- With few values, each has a bin. Otherwise a value goes to the bin that holds the middle of its weight.
cut_ranked_values AS (
    SELECT
        cut_value_counts.*,
        CASE
            WHEN lowest IS NULL THEN NULL
            WHEN COUNT(lowest) OVER (PARTITION BY feature_number) <= 2 THEN ROW_NUMBER() OVER (PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST)
            ELSE LEAST(2, 1 + FLOOR(1e-9 + 2 * (SUM(total) OVER (
                PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST ROWS UNBOUNDED PRECEDING
            ) - total / 2)
                / SUM(CASE WHEN lowest IS NOT NULL THEN total END) OVER (PARTITION BY feature_number)))
        END AS quantile
    FROM cut_value_counts
),
-- What each bin holds.
cut_quantiles AS (
    SELECT
        feature_number,
        MIN(lowest) AS lowest,
        SUM(total) AS total
    FROM cut_ranked_values
    GROUP BY feature_number, quantile
),
-- Each value with its bin.
binned_rows AS (
    SELECT
        feature_values.*,
        CASE WHEN feature_value IS NOT NULL THEN 1 + COALESCE(IF(feature_value IS NULL, NULL, toInt64(arrayCount(one -> one <= feature_value, edge_list))), 0) END AS bin
    FROM feature_values
    LEFT JOIN (
        SELECT feature_number AS edge_group_1, groupArray(lowest) AS edge_list
        FROM cut_quantiles WHERE lowest IS NOT NULL
        GROUP BY feature_number
    ) edge_lists
        ON feature_number = edge_group_1
),
-- Each row with its band: the score rounded to 14 bits.
banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= 9.7453140114e+288 THEN score
            ELSE score * 549755813889.0
                - (score * 549755813889.0 - score)
        END AS band
    FROM binned_rows
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        feature_number,
        category,
        bin,
        band,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        MIN(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS lowest,
        MAX(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS highest,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND ABS(score) < 1e+100
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN label IS NOT NULL AND ABS(score) >= 1e+100 THEN score END) AS infinite,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY feature_number, category, bin, band, score
),
-- What each band holds, at its lowest score.
band_counts AS (
    SELECT
        feature_number,
        category,
        bin,
        band,
        MIN(score) AS score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        MIN(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS lowest,
        MAX(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS highest,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND ABS(score) < 1e+100
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN label IS NOT NULL AND ABS(score) >= 1e+100 THEN score END) AS infinite,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY feature_number, category, bin, band
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
band_ends AS (
    SELECT
        band_counts.*,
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
    FROM band_counts
),
-- The counts inside each band.
running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, bin, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS positives_inside,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, bin, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS negatives_inside,
        SUM(rows_read) OVER (
            PARTITION BY feature_number, category, bin, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS rows_inside
    FROM score_counts
),
-- True and false positives when each score in turn is the threshold.
cumulative AS (
    SELECT
        running_counts.*,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN tp
            ELSE LEAST(tp, tp_before + positives_inside)
        END AS tp,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN fp
            ELSE LEAST(fp, fp_before + negatives_inside)
        END AS fp,
        total_positives,
        total_negatives,
        fault
    FROM running_counts
    LEFT JOIN (
        SELECT
            *,
            COALESCE(LAG(tp) OVER (PARTITION BY feature_number, category, bin ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (PARTITION BY feature_number, category, bin ORDER BY score DESC), 0) AS fp_before
        FROM band_ends
    ) band_ends
        ON band_ends.feature_number IS NOT DISTINCT FROM running_counts.feature_number
        AND band_ends.category IS NOT DISTINCT FROM running_counts.category
        AND band_ends.bin IS NOT DISTINCT FROM running_counts.bin
        AND band_ends.band IS NOT DISTINCT FROM running_counts.band
),
-- The area, beside each piece of the curve.
centred AS (
    SELECT
        cumulative.*,
        SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
            OVER (PARTITION BY feature_number, category, bin)
            / NULLIF(SUM(positives) OVER (PARTITION BY feature_number, category, bin), 0) AS roc_auc
    FROM cumulative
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
        CAST(SUM(n) AS Nullable(Int64)) AS n,
        CAST(SUM(row_count - n) AS Nullable(Int64)) AS n_excluded,
        SUM(positives) AS positives,
        SUM(positives * (CASE WHEN ABS(positive_deviation) < 1e-50 THEN 0
            ELSE positive_deviation * positive_deviation END)) AS positive_spread,
        SUM(negatives) AS negatives,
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
            positive_spread / NULLIF(positives, 0) / NULLIF(positives - 1, 0)
            + negative_spread / NULLIF(negatives, 0) / NULLIF(negatives - 1, 0)
        ) AS standard_error
    FROM areas
)
-- The surest weakness is the segment whose interval ends lowest. On very few cases that end is mostly luck.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'q'
        WHEN 2 THEN 'guess'
    END AS Nullable(String)) AS feature,
    CASE
        WHEN bin IS NULL THEN category
        WHEN lowest = highest THEN lowest_text
        WHEN lowest < highest THEN lowest_text || ' to ' || highest_text
    END AS segment,
    n,
    positives,
    positives / NULLIF(positives + negatives, 0) AS prevalence,
    CASE WHEN infinite = 0 THEN score_sum / NULLIF(positives + negatives, 0) END AS mean_score,
    roc_auc,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc > 1 - 1e-14 THEN POWER(0.025, 1.0 / LEAST(positives, negatives))
        ELSE GREATEST(0, roc_auc - 1.9599639845400536 * standard_error)
    END AS roc_auc_low,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc < 1e-14 THEN 1 - POWER(0.025, 1.0 / LEAST(positives, negatives))
        ELSE LEAST(1, roc_auc + 1.9599639845400536 * standard_error)
    END AS roc_auc_high
FROM (
    SELECT
        standard_errors.*,
        CASE WHEN lowest = 0 OR ABS(lowest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(toDecimalString(lowest, 6), '[.]?0+$', '')
            ELSE CAST(lowest AS Nullable(String)) END AS lowest_text,
        CASE WHEN highest = 0 OR ABS(highest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(toDecimalString(highest, 6), '[.]?0+$', '')
            ELSE CAST(highest AS Nullable(String)) END AS highest_text
    FROM standard_errors
) named
WHERE n >= 1
ORDER BY CASE WHEN LEAST(positives, negatives) < 5 THEN 1 ELSE 0 END ASC,
    roc_auc_high ASC NULLS LAST, feature_number ASC, bin ASC NULLS LAST, category ASC NULLS LAST
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

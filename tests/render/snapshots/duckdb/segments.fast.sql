-- Plan: one sort of the rows, for their ranks.
-- Limits: none, as the sort spills to disk. Few distinct scores suit the portable plan.
-- Plan: bands of scores are counted, and only those that matter are sorted.
-- Limits: none. Over 100 groups, or few distinct scores, suit the portable plan.
WITH
-- The only step that names this table.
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
        NULLIF(CAST(feature_1 AS DOUBLE), 'NaN') AS feature_1,
        CASE WHEN CAST(feature_2 AS VARCHAR) NOT IN ('nan', '-nan', 'NaN')
            THEN REGEXP_REPLACE(REGEXP_REPLACE(CAST(feature_2 AS VARCHAR), '[.]0+$', ''), '^-0$', '0')
        END AS feature_2,
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS VARCHAR) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS VARCHAR) NOT IN ('nan', '-nan', 'NaN') THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE), 'NaN') AS score
    FROM source_rows
),
-- Each row once for each feature.
feature_values AS MATERIALIZED (
    SELECT
        label,
        score,
        UNNEST(ARRAY[feature_1, CAST(NULL AS DOUBLE)]) AS feature_value,
        UNNEST(ARRAY[CAST(NULL AS VARCHAR), feature_2]) AS category,
        UNNEST(ARRAY[1, 2]) AS feature_number
    FROM cases
),
-- Each value with its band: the value rounded to 9 bits.
cut_banded_values AS MATERIALIZED (
    SELECT
        valued.*,
        CASE
            WHEN ABS(band_value) >= CAST('9.7453140114e+288' AS DOUBLE) THEN band_value
            ELSE band_value * CAST('17592186044417' AS DOUBLE)
                - (band_value * CAST('17592186044417' AS DOUBLE) - band_value)
        END AS band
    FROM (
        SELECT feature_values.*, CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END AS band_value
        FROM feature_values
    ) valued
),
-- The first pass: what each band holds.
cut_value_bands AS MATERIALIZED (
    SELECT
        feature_number,
        band,
        MIN(band_value) AS lowest,
        MAX(band_value) AS highest,
        CAST(COUNT(CASE WHEN label IS NOT NULL THEN score END) AS DOUBLE) AS total
    FROM cut_banded_values
    GROUP BY feature_number, band
),
-- The bands that hold or follow a cut, or all if they are few. The margins are far wider than any rounding.
cut_open_value_bands AS MATERIALIZED (
    SELECT DISTINCT band
    FROM (
        SELECT
            *,
            COUNT(lowest) OVER (PARTITION BY feature_number) AS band_count,
            total + COALESCE(LAG(total) OVER rising, 0) AS two_bands,
            SUM(total) OVER (rising ROWS UNBOUNDED PRECEDING) AS reached,
            SUM(CASE WHEN lowest IS NOT NULL THEN total END) OVER (PARTITION BY feature_number) AS ranked_weight
        FROM cut_value_bands
        WINDOW rising AS (PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST)
    ) placed
    WHERE lowest < highest AND (
        band_count <= 2
        OR LEAST(2, 1 + FLOOR(1e-9 + 2 * GREATEST(0, (reached - two_bands) / ranked_weight - 1e-8)))
            <> LEAST(2, 1 + FLOOR(1e-9 + 2 * (reached / ranked_weight + 1e-8)))
    )
),
-- One row for each other band. A second pass counts each value of the open ones, if any.
cut_value_counts AS (
    SELECT feature_number, lowest, highest, total
    FROM cut_value_bands
    WHERE NOT COALESCE(band IN (SELECT band FROM cut_open_value_bands), FALSE)
    UNION ALL
    SELECT
        feature_number, band_value, band_value,
        CAST(COUNT(CASE WHEN label IS NOT NULL THEN score END) AS DOUBLE) AS total
    FROM cut_banded_values
    WHERE EXISTS (SELECT 1 FROM cut_open_value_bands)
        AND COALESCE(band IN (SELECT band FROM cut_open_value_bands), FALSE)
    GROUP BY feature_number, band_value
),
-- With few values, each has a bin. Otherwise a value goes to the bin that holds the middle of its weight.
cut_ranked_values AS (
    SELECT
        cut_value_counts.*,
        CASE
            WHEN lowest IS NULL THEN NULL
            WHEN COUNT(lowest) OVER (PARTITION BY feature_number) <= 2 THEN ROW_NUMBER() OVER rising
            ELSE LEAST(2, 1 + FLOOR(1e-9 + 2 * (SUM(total) OVER (rising ROWS UNBOUNDED PRECEDING) - total / 2)
                / SUM(CASE WHEN lowest IS NOT NULL THEN total END) OVER (PARTITION BY feature_number)))
        END AS quantile
    FROM cut_value_counts
    WINDOW rising AS (PARTITION BY feature_number ORDER BY lowest ASC NULLS LAST)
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
binned_rows AS MATERIALIZED (
    SELECT
        feature_values.*,
        CASE WHEN feature_value IS NOT NULL THEN 1 + COALESCE(edge_count, 0) END AS bin
    FROM feature_values
    ASOF LEFT JOIN (
        SELECT
            feature_number AS edge_group_1,
            lowest AS edge,
            ROW_NUMBER() OVER (PARTITION BY feature_number ORDER BY lowest ASC) AS edge_count
        FROM cut_quantiles WHERE lowest IS NOT NULL
    ) ranges ON feature_number = edge_group_1
        AND feature_value >= edge
),
-- The first and last rank of each row's block of equal scores, from the top.
ranked_rows AS (
    SELECT
        binned_rows.*,
        RANK() OVER ranking AS first_rank,
        COUNT(*) OVER ranking AS last_rank
    FROM binned_rows
    WINDOW ranking AS (PARTITION BY feature_number, category, bin ORDER BY CASE WHEN label IS NOT NULL THEN score END DESC NULLS LAST)
),
-- The curve at each score of a positive.
positive_points AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        bin,
        score,
        CAST(COUNT(*) AS DOUBLE) AS positives,
        SUM(CAST(COUNT(*) AS DOUBLE)) OVER (
            PARTITION BY feature_number, category, bin ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        MAX(last_rank - first_rank + 1) - CAST(COUNT(*) AS DOUBLE) AS negatives,
        MAX(last_rank) - SUM(CAST(COUNT(*) AS DOUBLE)) OVER (
            PARTITION BY feature_number, category, bin ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp
    FROM ranked_rows
    WHERE label = 1 AND score IS NOT NULL
    GROUP BY feature_number, category, bin, score
),
-- The totals, in a pass that sorts nothing.
group_counts AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        bin,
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
    GROUP BY feature_number, category, bin
),
-- What the next step puts beside each row. A join costs less here than a window.
checked_totals AS (
    SELECT
        CASE
            WHEN MIN(min_other_label) <> MAX(max_other_label) THEN 'unexpected label'
            WHEN MAX(max_other_label) NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM group_counts
),
-- The fault is NULL if the whole input is sound.
checked AS MATERIALIZED (
    SELECT
        group_counts.*,
        fault
    FROM group_counts
    CROSS JOIN checked_totals
),
-- The end of the curve, with the totals, and then its point at each score of a positive.
corners AS (
    SELECT
        feature_number,
        category,
        bin,
        CAST(NULL AS DOUBLE) AS score,
        CAST('0' AS DOUBLE) AS positives,
        CAST('0' AS DOUBLE) AS negatives,
        positives AS tp,
        negatives AS fp,
        positives AS total_positives,
        negatives AS total_negatives,
        fault,
        lowest,
        highest,
        score_sum,
        infinite,
        n,
        row_count,
        min_other_label,
        max_other_label
    FROM checked
    UNION ALL
    SELECT
        positive_points.feature_number AS feature_number,
        positive_points.category AS category,
        positive_points.bin AS bin,
        positive_points.score,
        positive_points.positives,
        positive_points.negatives,
        positive_points.tp,
        positive_points.fp,
        checked.positives,
        checked.negatives,
        fault, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM positive_points
    JOIN checked
        ON checked.feature_number IS NOT DISTINCT FROM positive_points.feature_number
        AND checked.category IS NOT DISTINCT FROM positive_points.category
        AND checked.bin IS NOT DISTINCT FROM positive_points.bin
    WHERE COALESCE(positive_points.positives, 0) > 0
),
-- The negatives between each corner and the one before it.
runs AS MATERIALIZED (
    SELECT
        corners.*,
        fp - negatives - LAG(fp, 1, CAST('0' AS DOUBLE)) OVER (PARTITION BY feature_number, category, bin ORDER BY score DESC NULLS LAST) AS run
    FROM corners
),
-- The straight pieces of the curve: each corner, and the run of negatives before it.
pieces AS MATERIALIZED (
    SELECT feature_number, category, bin, positives, negatives, tp, fp, total_positives, total_negatives, fault, lowest, highest, score_sum, infinite, n, row_count, min_other_label, max_other_label
    FROM runs
    UNION ALL
    SELECT feature_number, category, bin, 0, run, tp - positives, fp - negatives, total_positives, total_negatives, fault, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM runs
    WHERE run > 0
),
-- What the next step puts beside each row. A join costs less here than a window.
centred_totals AS (
    SELECT
        feature_number,
        category,
        bin,
        SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
            / NULLIF(SUM(positives), 0) AS roc_auc
    FROM pieces
    GROUP BY feature_number, category, bin
),
-- The area, beside each piece of the curve.
centred AS (
    SELECT
        pieces.*,
        roc_auc
    FROM pieces
    JOIN centred_totals
        ON centred_totals.feature_number IS NOT DISTINCT FROM pieces.feature_number
        AND centred_totals.category IS NOT DISTINCT FROM pieces.category
        AND centred_totals.bin IS NOT DISTINCT FROM pieces.bin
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
    END AS VARCHAR) AS feature,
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
        WHEN roc_auc > 1 - 1e-14 THEN POWER(CAST('0.025' AS DOUBLE), CAST('1.0' AS DOUBLE) / LEAST(positives, negatives))
        ELSE GREATEST(0, roc_auc - CAST('1.9599639845400536' AS DOUBLE) * standard_error)
    END AS roc_auc_low,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc < 1e-14 THEN 1 - POWER(CAST('0.025' AS DOUBLE), CAST('1.0' AS DOUBLE) / LEAST(positives, negatives))
        ELSE LEAST(1, roc_auc + CAST('1.9599639845400536' AS DOUBLE) * standard_error)
    END AS roc_auc_high
FROM (
    SELECT
        standard_errors.*,
        CASE WHEN lowest = 0 OR ABS(lowest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(lowest AS DECIMAL(30, 6)) AS VARCHAR), '[.]?0+$', '')
            ELSE CAST(lowest AS VARCHAR) END AS lowest_text,
        CASE WHEN highest = 0 OR ABS(highest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(highest AS DECIMAL(30, 6)) AS VARCHAR), '[.]?0+$', '')
            ELSE CAST(highest AS VARCHAR) END AS highest_text
    FROM standard_errors
) named
WHERE n >= 1
ORDER BY CASE WHEN LEAST(positives, negatives) < 5 THEN 1 ELSE 0 END ASC,
    roc_auc_high ASC NULLS LAST, feature_number ASC, bin ASC NULLS LAST, category ASC NULLS LAST

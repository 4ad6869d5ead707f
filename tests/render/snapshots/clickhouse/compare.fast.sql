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
        scores.y AS label,
        scores.p AS score,
        scores.q AS other_score
    FROM given_65b8e381 scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'true', '1') THEN 1
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'false', '0') THEN 0
            WHEN toString(label) = '-1' THEN -1
            WHEN lower(toString(label)) NOT IN ('nan', '-nan') THEN 2
        END AS label,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score,
        IF(isNaN(CAST(other_score AS Nullable(Float64))), NULL, CAST(other_score AS Nullable(Float64)) + 0) AS other_score
    FROM source_rows
),
-- Each row's weight under its class. A row that is left out has none.
class_rows AS (
    SELECT
        cases.*,
        CASE WHEN label = 1 AND
            score IS NOT NULL AND
            other_score IS NOT NULL THEN CAST(1 AS Nullable(Float64)) ELSE 0 END AS positives,
        CASE WHEN label <> 1 AND
            score IS NOT NULL AND
            other_score IS NOT NULL THEN CAST(1 AS Nullable(Float64)) ELSE 0 END AS negatives
    FROM cases
),
-- Each row once for each score.
model_rows AS (
    SELECT is_other, CASE WHEN is_other = 1 THEN other_score ELSE score END AS score, positives, negatives
    FROM class_rows
    CROSS JOIN (SELECT 0 AS is_other UNION ALL SELECT 1) sides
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
    FROM model_rows
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        is_other,
        band,
        score,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY is_other, band, score
),
-- What each band holds, at its lowest score.
band_counts AS (
    SELECT
        is_other,
        band,
        MIN(score) AS score,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY is_other, band
),
-- True and false positives when each score in turn is the threshold.
band_ends AS (
    SELECT
        band_counts.*,
        SUM(positives) OVER (PARTITION BY is_other ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (PARTITION BY is_other ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER (PARTITION BY is_other) AS total_positives,
        SUM(negatives) OVER (PARTITION BY is_other) AS total_negatives
    FROM band_counts
),
-- The counts inside each band.
running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (PARTITION BY is_other, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS positives_inside,
        SUM(negatives) OVER (PARTITION BY is_other, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS negatives_inside,
        SUM(rows_read) OVER (PARTITION BY is_other, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS rows_inside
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
        total_negatives
    FROM running_counts
    LEFT JOIN (
        SELECT
            *,
            COALESCE(LAG(tp) OVER (PARTITION BY is_other ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (PARTITION BY is_other ORDER BY score DESC), 0) AS fp_before
        FROM band_ends
    ) band_ends
        ON band_ends.is_other IS NOT DISTINCT FROM running_counts.is_other
        AND band_ends.band IS NOT DISTINCT FROM running_counts.band
),
-- The share of the other class that a case at each score is ranked rightly against.
score_placements AS (
    SELECT
        is_other, score,
        (total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0) AS outranking,
        (tp - positives / 2) / NULLIF(total_positives, 0) AS outranked
    FROM cumulative
),
-- Each row with its placement by each score.
placements AS (
    SELECT
        class_rows.label AS label,
        class_rows.score AS score,
        class_rows.other_score AS other_score,
        class_rows.positives AS positives,
        class_rows.negatives AS negatives,
        CASE
            WHEN these.is_other IS NULL
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN label = 1 THEN these.outranking
            ELSE these.outranked
        END AS placement,
        CASE
            WHEN those.is_other IS NULL
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN label = 1 THEN those.outranking
            ELSE those.outranked
        END AS other_placement
    FROM class_rows
    LEFT JOIN (SELECT * FROM score_placements WHERE is_other = 0) these
        ON these.score IS NOT DISTINCT FROM class_rows.score
    LEFT JOIN (SELECT * FROM score_placements WHERE is_other = 1) those
        ON those.score IS NOT DISTINCT FROM class_rows.other_score
),
-- Each score's AUC, beside every case.
centred AS (
    SELECT
        placements.*,
        SUM(NULLIF(positives, 0) * placement) OVER ()
            / NULLIF(SUM(NULLIF(positives, 0)) OVER (), 0) AS roc_auc,
        SUM(NULLIF(positives, 0) * other_placement) OVER ()
            / NULLIF(SUM(NULLIF(positives, 0)) OVER (), 0) AS other_roc_auc
    FROM placements
),
-- How far the difference of each case's two placements lies from that of the areas.
deviations AS (
    SELECT
        centred.*,
        placement - other_placement - (roc_auc - other_roc_auc) AS deviation
    FROM centred
),
-- Each class's squared deviations.
spreads AS (
    SELECT
        MAX(roc_auc) AS roc_auc,
        MAX(other_roc_auc) AS other_roc_auc,
        SUM(positives) AS positives,
        SUM(positives * (CASE WHEN ABS(deviation) < 1e-50 THEN 0
            ELSE deviation * deviation END)) AS positive_spread,
        SUM(negatives) AS negatives,
        SUM(negatives * (CASE WHEN ABS(deviation) < 1e-50 THEN 0
            ELSE deviation * deviation END)) AS negative_spread,
        COUNT(CASE WHEN label = 1 AND
            score IS NOT NULL AND
            other_score IS NOT NULL THEN 1 END)
            + COUNT(CASE WHEN label <> 1 AND
            score IS NOT NULL AND
            other_score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM deviations
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        spreads.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM spreads
),
-- The difference of the areas, and DeLong's standard error of it.
standard_errors AS (
    SELECT
        checked.*,
        roc_auc - other_roc_auc AS difference,
        SQRT(
            positive_spread / NULLIF(positives, 0) / NULLIF(positives - 1, 0)
            + negative_spread / NULLIF(negatives, 0) / NULLIF(negatives - 1, 0)
        ) AS standard_error
    FROM checked
    WHERE fault IS NULL
),
-- The difference in standard errors. An error below 1e-13 is rounding.
tested AS (
    SELECT
        standard_errors.*,
        CASE WHEN standard_error > 1e-13 THEN difference / standard_error END AS z,
        3 * standard_error / NULLIF(3 * standard_error + ABS(difference), 0) AS t -- 3 / (3 + |z|)
    FROM standard_errors
),
-- The normal distribution's two tails, to eight digits.
p_values AS (
    SELECT
        tested.*,
        CASE
            WHEN z IS NULL THEN NULL
            WHEN ABS(z) < 1e-8 THEN 1
            WHEN ABS(z) > 37 THEN 0
            ELSE t * EXP(0 - z * z / 2
         + -1.32440290891 + t * (0.99996142143 + t * (0.38973121667 + t * (0.10100130409
         + t * (0.02217310931 + t * (-0.4795758663 + t * (1.05277523901 + t * (-2.47024503277
         + t * (3.49556642818 + t * (-2.6744596711 + t * (1.06114091014 + t * (-0.17366615205
            ))))))))))))
        END AS p_value
    FROM tested
)
-- The difference, with its interval and its test.
SELECT
    CAST(n AS Nullable(Int64)) AS n,
    CAST(row_count - n AS Nullable(Int64)) AS n_excluded,
    roc_auc,
    other_roc_auc,
    difference,
    difference - 1.9599639845400536 * standard_error AS difference_low,
    difference + 1.9599639845400536 * standard_error AS difference_high,
    z,
    p_value
FROM p_values
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

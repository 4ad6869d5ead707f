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
        scores.p AS score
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
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM source_rows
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
    FROM cases
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        band,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY band, score
),
-- What each band holds, at its lowest score.
band_counts AS (
    SELECT
        band,
        MIN(score) AS score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY band
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
band_ends AS (
    SELECT
        band_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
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
        SUM(positives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS positives_inside,
        SUM(negatives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS negatives_inside,
        SUM(rows_read) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS rows_inside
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
            COALESCE(LAG(tp) OVER (ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (ORDER BY score DESC), 0) AS fp_before
        FROM band_ends
    ) band_ends
        ON band_ends.band IS NOT DISTINCT FROM running_counts.band
),
-- Each threshold's merit for the goal "f1".
candidates AS (
    SELECT
        cumulative.*,
        CASE
            WHEN positives + negatives > 0
            THEN 2 * tp / NULLIF(2 * tp + fp + (total_positives - tp), 0)
        END AS merit
    FROM cumulative
    WHERE fault IS NULL
),
-- The least merit that counts as equal to the best.
judged AS (
    SELECT
        candidates.*,
        MAX(merit) OVER () - ABS(MAX(merit) OVER ()) * 1e-12 AS bar
    FROM candidates
),
-- The strictest threshold that reaches it.
winners AS (
    SELECT
        MAX(CASE WHEN merit >= bar THEN score END) AS threshold,
        MIN(CASE WHEN merit >= bar THEN tp END) AS tp,
        MIN(CASE WHEN merit >= bar THEN fp END) AS fp,
        MAX(total_positives) AS total_positives,
        MAX(total_negatives) AS total_negatives
    FROM judged
    GROUP BY fault
),
-- The confusion matrix, which is NULL where no threshold meets the goal.
cells AS (
    SELECT
        winners.*,
        CASE WHEN tp IS NOT NULL THEN
            total_positives - tp
        END AS fn,
        CASE WHEN tp IS NOT NULL THEN
            total_negatives - fp
        END AS tn
    FROM winners
),
-- The rates that follow from the four cells.
rates AS (
    SELECT
        cells.*,
        (tp + fn) / NULLIF(tp + fp + fn + tn, 0) AS positive_share,
        (fp + tn) / NULLIF(tp + fp + fn + tn, 0) AS negative_share,
        tp / NULLIF(tp + fp, 0) AS precision,
        tp / NULLIF(tp + fn, 0) AS recall,
        tn / NULLIF(tn + fp, 0) AS specificity,
        tn / NULLIF(tn + fn, 0) AS npv
    FROM cells
)
-- MCC and kappa are written in rates, so that large weights do not overflow.
SELECT
    threshold,
    tp,
    fp,
    fn,
    tn,
    (tp + tn) / NULLIF(tp + fp + fn + tn, 0) AS accuracy,
    (recall + specificity) / 2 AS balanced_accuracy,
    precision,
    recall,
    specificity,
    npv,
    2 * tp / NULLIF(2 * tp + fp + fn, 0) AS f1,
    SIGN(recall + specificity - 1) * SQRT(ABS((recall + specificity - 1) * (precision + npv - 1))) AS mcc,
    1 - (fp + fn) / NULLIF((tp + fp) * negative_share
        + (fn + tn) * positive_share, 0) AS kappa
FROM rates
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

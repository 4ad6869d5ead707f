-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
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
        CASE
            WHEN IF(TYPEOF(label) LIKE '%char%', CAST(label AS VARCHAR) = '1', TRY_CAST(label AS DOUBLE) = 1) THEN 1
            WHEN IF(TYPEOF(label) LIKE '%char%', CAST(label AS VARCHAR) = '0', TRY_CAST(label AS DOUBLE) = 0) THEN 0
            WHEN IF(TYPEOF(label) LIKE '%char%', CAST(label AS VARCHAR) = '-1', TRY_CAST(label AS DOUBLE) = -1) THEN -1
            WHEN CAST(label AS VARCHAR) <> 'NaN' THEN 2
        END AS label,
        IF(IS_NAN(CAST(score AS DOUBLE)), NULL, CAST(score AS DOUBLE) + 0) AS score
    FROM source_rows
),
-- Each row with its band: the score rounded to 14 bits.
banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= DOUBLE '9.7453140114e+288' THEN score
            ELSE score * DOUBLE '549755813889'
                - (score * DOUBLE '549755813889' - score)
        END AS band
    FROM cases
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        band,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        COUNT(CASE WHEN label IS NOT NULL AND score NOT BETWEEN 0 AND 1 THEN score END) AS improbable,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND score BETWEEN 0 AND 1
            THEN CASE WHEN label = 1 THEN (1 - score) * (1 - score) WHEN score > 1e-50 THEN score * score ELSE 0 END
        END) AS squared_errors,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND score BETWEEN 0 AND 1
            THEN 0 - LN(LEAST(1 - 2.220446049250313e-16, GREATEST(2.220446049250313e-16,
                CASE WHEN label = 1 THEN score ELSE 1 - score END)))
        END) AS log_losses,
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
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        COUNT(CASE WHEN label IS NOT NULL AND score NOT BETWEEN 0 AND 1 THEN score END) AS improbable,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND score BETWEEN 0 AND 1
            THEN CASE WHEN label = 1 THEN (1 - score) * (1 - score) WHEN score > 1e-50 THEN score * score ELSE 0 END
        END) AS squared_errors,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND score BETWEEN 0 AND 1
            THEN 0 - LN(LEAST(1 - 2.220446049250313e-16, GREATEST(2.220446049250313e-16,
                CASE WHEN label = 1 THEN score ELSE 1 - score END)))
        END) AS log_losses,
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
                THEN FAIL('The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN tp
            ELSE LEAST(tp, tp_before + positives_inside)
        END AS tp,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN FAIL('The source gave other rows when it was read again. Store them in a table first')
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
-- AUC counts ties half; average precision is the step sum; KS is the widest gap of the two rates.
areas AS (
    SELECT
        CAST(SUM(n) AS BIGINT) AS n,
        CAST(SUM(row_count - n) AS BIGINT) AS n_excluded,
        MAX(total_positives) AS positives,
        MAX(total_negatives) AS negatives,
        SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
            / NULLIF(SUM(positives), 0) AS roc_auc,
        SUM(improbable) AS improbable,
        SUM(squared_errors) AS squared_errors,
        SUM(log_losses) AS log_losses,
        SUM(positives * (tp / NULLIF(tp + fp, 0)))
            / NULLIF(SUM(positives), 0) AS average_precision,
        MAX(GREATEST(
            tp / NULLIF(total_positives, 0) - fp / NULLIF(total_negatives, 0),
            (fp - negatives) / NULLIF(total_negatives, 0) - (tp - positives) / NULLIF(total_positives, 0)
        )) AS ks
    FROM cumulative
    WHERE fault IS NULL
    GROUP BY fault
)
-- The two losses are NULL unless all scores are probabilities.
SELECT
    n,
    n_excluded,
    positives,
    negatives,
    positives / NULLIF(positives + negatives, 0) AS prevalence,
    roc_auc,
    2 * roc_auc - 1 AS gini,
    average_precision,
    ks,
    CASE WHEN SUM(improbable) OVER () = 0 THEN squared_errors / NULLIF(positives + negatives, 0) END AS brier,
    CASE WHEN SUM(improbable) OVER () = 0 THEN log_losses / NULLIF(positives + negatives, 0) END AS log_loss
FROM areas

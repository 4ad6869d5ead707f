-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
WITH
-- The only step that reads the source.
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
-- Each row's weight, as positives or as negatives. A row that is left out weighs 0.
class_rows AS (
    SELECT
        cases.*,
        CASE WHEN label = 1 AND score IS NOT NULL THEN CAST(1 AS DOUBLE) ELSE 0 END AS positives,
        CASE WHEN label <> 1 AND score IS NOT NULL THEN CAST(1 AS DOUBLE) ELSE 0 END AS negatives
    FROM cases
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
    FROM class_rows
),
-- Inside each band, the pairs in which the positive ranks higher, minus those in which it ranks lower.
ranked_rows AS (
    SELECT
        *,
        negatives * SUM(positives) OVER (PARTITION BY band ORDER BY score DESC)
            - positives * SUM(negatives) OVER (PARTITION BY band ORDER BY score DESC) AS margin
    FROM banded_rows
),
-- The counts in each band.
band_counts AS (
    SELECT
        band,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        SUM(margin) AS margin
    FROM ranked_rows
    GROUP BY band
),
-- The same count for pairs of rows in different bands.
pair_counts AS (
    SELECT
        positives, negatives, n, row_count, min_other_label, max_other_label,
        margin + negatives * SUM(positives) OVER (ORDER BY band DESC)
            - positives * SUM(negatives) OVER (ORDER BY band DESC) AS margin
    FROM band_counts
),
-- input_error is NULL when the labels and weights of all groups are valid.
checked AS (
    SELECT
        pair_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM pair_counts
)
-- AUC is the chance that a positive outranks a negative; ties count half.
SELECT
    CAST(SUM(n) AS BIGINT) AS n,
    CAST(SUM(row_count - n) AS BIGINT) AS n_excluded,
    (SUM(positives) * SUM(negatives) + SUM(margin)) / NULLIF(2 * SUM(positives) * SUM(negatives), 0) AS roc_auc
FROM checked
WHERE input_error IS NULL
GROUP BY input_error

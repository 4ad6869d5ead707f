-- auc: The area under the ROC curve.
-- Source: "ml.churn_scores"; label "churned", score "p_churn".
-- Ties: equal scores form one point, and count half in AUC. A threshold flags scores >= it.
-- NULLs: a row with a NULL or NaN in a column above, groups aside, is left out. Undefined values
--   are NULL. With unexpected labels or bad weights a metric gives no rows.
-- Rights: SELECT on the source.
-- Made by scoresql 0.1.0 for Spark.
WITH
-- The only step that reads the source.
source_rows AS (
    SELECT
        churn_scores.churned AS label,
        churn_scores.p_churn AS score
    FROM ml.churn_scores
),
-- Numbers as float64, with NULL for NaN.
typed_rows AS (
    SELECT
        label,
        NULLIF(CAST(score AS DOUBLE), CAST('NaN' AS DOUBLE)) AS score
    FROM source_rows
),
-- One pass that counts the rows of each label, and in n those that can be used.
label_counts AS (
    SELECT
        label,
        CASE
            WHEN label = '1' THEN 1
            WHEN (label IN ('0', '1') OR CAST(label AS STRING) <> 'NaN') THEN 0
        END AS is_positive,
        CASE
            WHEN (label IN ('0', '1') OR CAST(label AS STRING) <> 'NaN')
            THEN COUNT(score)
            ELSE 0
        END AS n,
        COUNT(*) AS row_count
    FROM typed_rows
    GROUP BY label
),
-- One row. Its fault is NULL if the input is sound.
checks AS (
    SELECT
        CASE
            WHEN COUNT(DISTINCT CASE WHEN is_positive = 0 THEN label END) > 1 THEN 'unexpected label'
            WHEN MIN(CASE WHEN is_positive = 0 THEN LOWER(REGEXP_REPLACE(CAST(label AS STRING), '[.]0+$', '')) END)
                NOT IN ('0', '-0', '-1', 'false') THEN 'unexpected label'
            WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
        END AS fault,
        SUM(row_count - n) AS n_excluded
    FROM label_counts
),
-- The rows that count, each with its weight under its class.
usable_rows AS (
    SELECT
        score,
        CASE WHEN label = '1' THEN CAST(1 AS DOUBLE) ELSE 0 END AS positives,
        CASE WHEN label = '1' THEN 0 ELSE CAST(1 AS DOUBLE) END AS negatives
    FROM typed_rows
    WHERE (label IN ('0', '1') OR CAST(label AS STRING) <> 'NaN')
        AND score IS NOT NULL
),
-- The rows used and left out.
group_totals AS (
    SELECT
        CAST(SUM(n) AS BIGINT) AS n,
        CAST(SUM(row_count - n) AS BIGINT) AS n_excluded
    FROM label_counts
),
-- Each row with its band: the score rounded to 14 bits.
banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= CAST('9.7453140114e+288' AS DOUBLE) THEN score
            ELSE score * CAST('549755813889' AS DOUBLE)
                - (score * CAST('549755813889' AS DOUBLE) - score)
        END AS band
    FROM usable_rows
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        band,
        score,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM (SELECT * FROM banded_rows DISTRIBUTE BY band) distributed
    GROUP BY band, score
),
-- The counts before each band, and at its end.
band_ends AS (
    SELECT
        band,
        SUM(SUM(positives)) OVER (
            ORDER BY band DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS tp_before,
        SUM(SUM(positives)) OVER (ORDER BY band DESC ROWS UNBOUNDED PRECEDING) AS tp_after,
        SUM(SUM(negatives)) OVER (
            ORDER BY band DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
        ) AS fp_before,
        SUM(SUM(negatives)) OVER (ORDER BY band DESC ROWS UNBOUNDED PRECEDING) AS fp_after,
        MIN(score) AS band_low
    FROM banded_rows
    GROUP BY band
),
-- The same, with the totals that the counts end at.
band_offsets AS (
    SELECT
        *,
        MAX(tp_after) OVER () AS total_positives,
        MAX(fp_after) OVER () AS total_negatives
    FROM band_ends
),
-- The counts inside each band.
running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp_inside,
        SUM(negatives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp_inside
    FROM score_counts
),
-- True and false positives when each score in turn is the threshold.
cumulative AS (
    SELECT /*+ BROADCAST(band_offsets) */
        running_counts.*,
        CASE
            WHEN score = band_low THEN tp_after
            ELSE LEAST(tp_after, COALESCE(tp_before, 0) + tp_inside)
        END AS tp,
        CASE
            WHEN score = band_low THEN fp_after
            ELSE LEAST(fp_after, COALESCE(fp_before, 0) + fp_inside)
        END AS fp,
        total_positives,
        total_negatives
    FROM running_counts
    LEFT JOIN band_offsets
        ON band_offsets.band IS NOT DISTINCT FROM running_counts.band
),
-- AUC is the chance that a positive outranks a negative; ties count half.
areas AS (
    SELECT
        SUM(negatives * ((tp - positives / 2) / NULLIF(total_positives, 0))) / NULLIF(SUM(negatives), 0) AS roc_auc
    FROM cumulative
),
-- Every group with its values, which are NULL where undefined.
metric AS (
    SELECT
        n,
        n_excluded,
        roc_auc
    FROM group_totals
    LEFT JOIN areas ON 1 = 1
)
SELECT
    metric.n,
    metric.n_excluded,
    metric.roc_auc
FROM metric
-- Input that fails a check gives no rows.
WHERE (SELECT fault FROM checks) IS NULL;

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
-- Inside each band, the pairs that a positive wins less those that it loses. A tie is in both sums.
band_margins AS (
    SELECT
        band,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives,
        SUM(margin) AS margin
    FROM (
        SELECT
            *,
            negatives * SUM(positives) OVER (PARTITION BY band ORDER BY score DESC)
                - positives * SUM(negatives) OVER (PARTITION BY band ORDER BY score DESC) AS margin
        FROM banded_rows
    ) ranked_rows
    GROUP BY band
),
-- The same between bands. AUC is the share of all pairs that a positive wins; ties count half.
areas AS (
    SELECT
        (1 + SUM(margin + outer_margin) / NULLIF(SUM(positives) * SUM(negatives), 0)) / 2 AS roc_auc
    FROM (
        SELECT
            *,
            negatives * SUM(positives) OVER (ORDER BY band DESC)
                - positives * SUM(negatives) OVER (ORDER BY band DESC) AS outer_margin
        FROM band_margins
    ) ranked_bands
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

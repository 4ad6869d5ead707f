-- auc: The area under the ROC curve.
-- Source: "ml.churn_scores"; label "churned", score "p_churn".
-- Ties: equal scores form one point, and count half in AUC. A threshold flags scores >= it.
-- NULLs: a row with a NULL or NaN in a column above, groups aside, is left out. Undefined values
--   are NULL. With unexpected labels or bad weights a metric gives no rows.
-- Rights: SELECT on the source.
-- Made by scoresql 0.1.0 for Oracle.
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
        NULLIF(CAST(score AS BINARY_DOUBLE), CAST('NaN' AS BINARY_DOUBLE)) AS score
    FROM source_rows
),
-- One pass that counts the rows of each label, and in n those that can be used.
label_counts AS (
    SELECT
        label,
        CASE
            WHEN label = '1' THEN 1
            WHEN (label IN ('0', '1') OR CAST(label AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN')) THEN 0
        END AS is_positive,
        CASE
            WHEN (label IN ('0', '1') OR CAST(label AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN'))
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
            WHEN MIN(CASE WHEN is_positive = 0 THEN LOWER(REGEXP_REPLACE(CAST(label AS VARCHAR2(4000)), '[.,]0+$', '')) END)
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
        CASE WHEN label = '1' THEN CAST(1 AS BINARY_DOUBLE) ELSE 0 END AS positives,
        CASE WHEN label = '1' THEN 0 ELSE CAST(1 AS BINARY_DOUBLE) END AS negatives
    FROM typed_rows
    WHERE (label IN ('0', '1') OR CAST(label AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN'))
        AND score IS NOT NULL
),
-- The rows used and left out.
group_totals AS (
    SELECT
        CAST(SUM(n) AS NUMBER(19)) AS n,
        CAST(SUM(row_count - n) AS NUMBER(19)) AS n_excluded
    FROM label_counts
),
-- One row for each distinct score, so that ties form one point.
score_counts AS (
    SELECT
        score,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM usable_rows
    GROUP BY score
),
-- True and false positives when each score in turn is the threshold, and their totals.
cumulative AS (
    SELECT
        score,
        positives,
        negatives,
        SUM(positives) OVER (
            ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS total_positives,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (
            ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS total_negatives,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp
    FROM score_counts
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

-- auc: The area under the ROC curve.
-- Source: "ml.churn_scores"; label "churned", score "p_churn".
-- Ties: equal scores form one point, and count half in AUC. A threshold flags scores >= it.
-- NULLs: a row with a NULL or NaN in any column above, except groups, is left out. Undefined
--   values are NULL. With unexpected labels or bad weights a metric gives no rows.
-- Rights: SELECT on ml.churn_scores.
-- Made by scoresql 0.4.0 for BigQuery.
WITH
-- The only step that reads the source.
source_rows AS (
    SELECT
        churn_scores.churned AS label,
        churn_scores.p_churn AS score
    FROM ml.churn_scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE
            WHEN CAST(label AS STRING) IN ('1', 'true') THEN 1
            WHEN CAST(label AS STRING) IN ('0', 'false') THEN 0
            WHEN CAST(label AS STRING) = '-1' THEN -1
            WHEN LOWER(CAST(label AS STRING)) <> 'nan' THEN 2
        END AS label,
        IF(IS_NAN(CAST(score AS FLOAT64)), NULL, CAST(score AS FLOAT64)) AS score
    FROM source_rows
),
-- One row for each distinct score, so that ties form one point.
score_counts AS (
    SELECT
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS FLOAT64) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS FLOAT64) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cases
    GROUP BY score
),
-- True and false positives with each score as the threshold. input_error is NULL when labels and weights are valid.
cumulative AS (
    SELECT
        score_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM score_counts
)
-- AUC is the chance that a positive outranks a negative; ties count half.
SELECT
    CAST(SUM(n) AS INT64) AS n,
    CAST(SUM(row_count - n) AS INT64) AS n_excluded,
    SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
        / NULLIF(SUM(positives), 0) AS roc_auc
FROM cumulative
WHERE input_error IS NULL
GROUP BY input_error;

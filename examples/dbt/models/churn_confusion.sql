WITH
-- The only step that reads the source.
source_rows AS NOT MATERIALIZED (
    SELECT
        source.region AS group_1,
        source.churned AS label,
        source.p_churn AS score
    FROM (
        SELECT * FROM {{ source('ml', 'churn_scores') }}
    ) source
),
-- Numbers as float64, with NULL for NaN.
typed_rows AS NOT MATERIALIZED (
    SELECT
        group_1,
        label,
        NULLIF(CAST(score AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION)) AS score
    FROM source_rows
    OFFSET '0' -- keeps the planner from merging this step into the next
),
-- Thresholds are compared as float32 where the scores are. This step reads no row.
score_type AS (
    SELECT CASE WHEN PG_TYPEOF(COALESCE(MAX(score), NULL)) = 'real'::regtype THEN 1 ELSE 0 END AS is_float32
    FROM source_rows
    WHERE 1 = 0
),
-- The threshold, in the precision of the scores.
cutoff AS (
    SELECT
        CASE
            WHEN is_float32 = 0 OR ABS(threshold) > 3.4028235e38 THEN threshold
            WHEN ABS(threshold) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(threshold AS REAL) AS DOUBLE PRECISION)
        END AS score
    FROM score_type
    CROSS JOIN (SELECT CAST('0.5' AS DOUBLE PRECISION) AS threshold) given
),
-- A case is flagged at the threshold and beyond it.
flagged_rows AS (
    SELECT
        typed_rows.*,
        CASE WHEN score >= (SELECT score FROM cutoff) THEN 1 ELSE 0 END AS is_flagged
    FROM typed_rows
),
-- One pass that counts the rows of each label, and in n those that can be used.
label_counts AS (
    SELECT
        group_1,
        label,
        CASE
            WHEN label = '1' THEN 1
            WHEN (label IN ('0', '1') OR CAST(label AS TEXT) <> 'NaN') THEN 0
        END AS is_positive,
        is_flagged,
        CASE
            WHEN (label IN ('0', '1') OR CAST(label AS TEXT) <> 'NaN')
            THEN COUNT(score)
            ELSE 0
        END AS n,
        COUNT(*) AS row_count
    FROM flagged_rows
    GROUP BY group_1, label, is_flagged
),
-- One row. Its fault is NULL if the input is sound.
checks AS (
    SELECT
        CASE
            WHEN COUNT(DISTINCT CASE WHEN is_positive = 0 THEN label END) > 1 THEN 'unexpected label'
            WHEN MIN(CASE WHEN is_positive = 0 THEN LOWER(REGEXP_REPLACE(CAST(label AS TEXT), '[.]0+$', '')) END)
                NOT IN ('0', '-0', '-1', 'false') THEN 'unexpected label'
            WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
        END AS fault,
        SUM(row_count - n) AS n_excluded
    FROM label_counts
),
-- The confusion matrix.
cells AS (
    SELECT
        group_1,
        CAST('0.5' AS DOUBLE PRECISION) AS threshold,
        CAST(COALESCE(SUM(CASE WHEN is_positive = 1 AND is_flagged = 1 THEN n END), 0) AS DOUBLE PRECISION) AS tp,
        CAST(COALESCE(SUM(CASE WHEN is_positive = 0 AND is_flagged = 1 THEN n END), 0) AS DOUBLE PRECISION) AS fp,
        CAST(COALESCE(SUM(CASE WHEN is_positive = 1 AND is_flagged = 0 THEN n END), 0) AS DOUBLE PRECISION) AS fn,
        CAST(COALESCE(SUM(CASE WHEN is_positive = 0 AND is_flagged = 0 THEN n END), 0) AS DOUBLE PRECISION) AS tn
    FROM label_counts
    GROUP BY group_1
),
-- The rates that follow from the four cells.
rates AS (
    SELECT
        cells.*,
        (tp + tn) / NULLIF(tp + fp + fn + tn, 0) AS accuracy,
        (tp + fn) / NULLIF(tp + fp + fn + tn, 0) AS positive_share,
        (fp + tn) / NULLIF(tp + fp + fn + tn, 0) AS negative_share,
        tp / NULLIF(tp + fp, 0) AS precision,
        tp / NULLIF(tp + fn, 0) AS recall,
        tn / NULLIF(tn + fp, 0) AS specificity,
        tn / NULLIF(tn + fn, 0) AS npv
    FROM cells
),
-- MCC and kappa are written in rates, so that no two counts are multiplied.
metric AS (
    SELECT
        rates.*,
        (recall + specificity) / 2 AS balanced_accuracy,
        2 * tp / NULLIF(2 * tp + fp + fn, 0) AS f1,
        SIGN(recall + specificity - 1)
            * SQRT(ABS((recall + specificity - 1) * (precision + npv - 1))) AS mcc,
        1 - (fp + fn) / NULLIF(
            (tp + fp) * negative_share
            + (fn + tn) * positive_share,
            0
        ) AS kappa
    FROM rates
)
SELECT
    metric.group_1 AS region,
    metric.threshold,
    metric.tp,
    metric.fp,
    metric.fn,
    metric.tn,
    metric.accuracy,
    metric.balanced_accuracy,
    metric.precision,
    metric.recall,
    metric.specificity,
    metric.npv,
    metric.f1,
    metric.mcc,
    metric.kappa
FROM metric
-- Input that fails a check gives no rows.
WHERE (SELECT fault FROM checks) IS NULL
ORDER BY
    metric.group_1 NULLS LAST

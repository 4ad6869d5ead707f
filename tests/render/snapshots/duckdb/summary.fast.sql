-- Plan: one sort of the rows, for their ranks.
-- Limits: none, as the sort spills to disk. Few distinct scores suit the portable plan.
WITH
-- The only step that names this table.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p AS score
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS MATERIALIZED (
    SELECT
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS VARCHAR) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS VARCHAR) NOT IN ('nan', '-nan', 'NaN') THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE), 'NaN') AS score
    FROM source_rows
),
-- The first and last rank of each row's block of equal scores, from the top.
ranked_rows AS (
    SELECT
        cases.*,
        RANK() OVER ranking AS first_rank,
        COUNT(*) OVER ranking AS last_rank
    FROM cases
    WINDOW ranking AS (ORDER BY CASE WHEN label IS NOT NULL THEN score END DESC NULLS LAST)
),
-- The curve at each score of a positive.
positive_points AS (
    SELECT
        score,
        CAST(COUNT(*) AS DOUBLE) AS positives,
        SUM(CAST(COUNT(*) AS DOUBLE)) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        MAX(last_rank - first_rank + 1) - CAST(COUNT(*) AS DOUBLE) AS negatives,
        MAX(last_rank) - SUM(CAST(COUNT(*) AS DOUBLE)) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp
    FROM ranked_rows
    WHERE label = 1 AND score IS NOT NULL
    GROUP BY score
),
-- The totals, in a pass that sorts nothing.
group_counts AS MATERIALIZED (
    SELECT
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
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cases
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
        CAST(NULL AS DOUBLE) AS score,
        CAST('0' AS DOUBLE) AS positives,
        CAST('0' AS DOUBLE) AS negatives,
        positives AS tp,
        negatives AS fp,
        positives AS total_positives,
        negatives AS total_negatives,
        fault,
        improbable,
        squared_errors,
        log_losses,
        n,
        row_count,
        min_other_label,
        max_other_label
    FROM checked
    UNION ALL
    SELECT
        positive_points.score,
        positive_points.positives,
        positive_points.negatives,
        positive_points.tp,
        positive_points.fp,
        checked.positives,
        checked.negatives,
        fault, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM positive_points
    CROSS JOIN checked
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
    FROM corners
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

-- Plan: binary search of one class's scores among the sorted scores of the other.
-- Limits: no rows if a sorted class has over 10,000,000 cases. Each worker holds up to
-- 16 bytes for each. Written without a connection, it stores the rows, and so is slower.
WITH
-- The only step that reads the source.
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
            WHEN CAST(label AS TEXT) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS TEXT) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE PRECISION), 'NaN') AS score
    FROM source_rows
),
-- The totals, in a pass that sorts nothing.
group_counts AS (
    SELECT
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negatives,
        COUNT(CASE WHEN label IS NOT NULL AND score NOT BETWEEN 0 AND 1 THEN score END) AS improbable,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND score BETWEEN 0 AND 1
            THEN CASE WHEN label = 1 THEN (1 - score) * (1 - score)
                WHEN score > 1e-50 THEN score * score ELSE 0 END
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
-- The scores of the negatives, as one array.
sorted_negative_scores AS MATERIALIZED (
    SELECT ARRAY(
        SELECT score
        FROM cases
        WHERE label <> 1 AND score IS NOT NULL
        ORDER BY 1
        LIMIT 10000000
    ) AS scores
),
-- input_error is NULL when the labels and weights of all groups are valid.
checked AS MATERIALIZED (
    SELECT
        group_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
            WHEN negatives <> (SELECT CARDINALITY(scores) FROM sorted_negative_scores) THEN 'beyond this plan'
        END AS input_error
    FROM group_counts
),
-- The ROC point at each positive's score, from the number of negatives that score the same or lower.
positive_points AS (
    SELECT
        score,
        positives,
        not_above - below AS negatives,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        (SELECT CARDINALITY(scores) FROM sorted_negative_scores) - below AS fp
    FROM (
        SELECT
            *,
            CASE WHEN (SELECT scores FROM sorted_negative_scores)[not_above] = score
                THEN COALESCE(WIDTH_BUCKET(CASE
                    WHEN ABS(score) BETWEEN 1e-290 AND 1e300
                        THEN score - ABS(score) * 1.1102230246251568e-16
                    WHEN ABS(score) < 4e-308 THEN score - 5e-324
                    WHEN ABS(score) < 1
                        THEN (score * 2 ^ 99 - ABS(score * 2 ^ 99) * 1.1102230246251568e-16) / 2 ^ 99
                    WHEN score = 'Infinity' THEN 1.7976931348623157e308
                    WHEN score = -1.7976931348623157e308 THEN '-Infinity'
                    WHEN score = '-Infinity' THEN NULL
                    ELSE score - ABS(score) * 1.1102230246251568e-16
                END, (SELECT scores FROM sorted_negative_scores)), 0)
                ELSE not_above
            END AS below
        FROM (
            SELECT
                score,
                CAST(COUNT(*) AS DOUBLE PRECISION) AS positives,
                WIDTH_BUCKET(score, (SELECT scores FROM sorted_negative_scores)) AS not_above
            FROM (SELECT score FROM cases WHERE label = 1 AND score IS NOT NULL ORDER BY 1 DESC) positive_rows
            GROUP BY score
            ORDER BY score DESC
        ) placed_scores
    ) tied_scores
),
-- The last point of the ROC curve, which holds the totals, and the point at each positive's score.
corners AS (
    SELECT
        NULL::FLOAT8 AS score,
        '0'::FLOAT8 AS positives,
        '0'::FLOAT8 AS negatives,
        positives AS tp,
        negatives AS fp,
        positives AS total_positives,
        negatives AS total_negatives,
        input_error,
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
        points.score,
        points.positives,
        points.negatives,
        points.tp,
        points.fp,
        checked.positives,
        checked.negatives,
        input_error, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM checked
    CROSS JOIN positive_points points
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
    WHERE input_error IS NULL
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
WHERE n > 0

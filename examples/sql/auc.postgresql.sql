-- auc: The area under the ROC curve.
-- Source: "ml.churn_scores"; label "churned", score "p_churn".
-- Ties: equal scores form one point, and count half in AUC. A threshold flags scores >= it.
-- NULLs: a row with a NULL or NaN in a column above, groups aside, is left out. Undefined values
--   are NULL. With unexpected labels or bad weights a metric gives no rows.
-- Rights: SELECT on the source.
-- Made by scoresql 0.1.0 for PostgreSQL.
WITH
-- The only step that reads the source.
source_rows AS NOT MATERIALIZED (
    SELECT
        churn_scores.churned AS label,
        churn_scores.p_churn AS score
    FROM ml.churn_scores
),
-- Numbers as float64, with NULL for NaN.
typed_rows AS NOT MATERIALIZED (
    SELECT
        label,
        NULLIF(CAST(score AS DOUBLE PRECISION), CAST('NaN' AS DOUBLE PRECISION)) AS score
    FROM source_rows
    OFFSET '0' -- keeps the planner from merging this step into the next
),
-- What the first rows suggest: are the scores few enough to count one by one?
first_rows AS MATERIALIZED (
    SELECT
        COUNT(*) < 20000 OR COUNT(DISTINCT (score)) < COUNT(*) * 0.6 AS is_tied
    FROM (
        SELECT score
        FROM typed_rows
        WHERE score IS NOT NULL
        LIMIT 20000
    ) sampled
),
-- Each row with its band: the score itself if so, else one band for all.
banded_rows AS NOT MATERIALIZED (
    SELECT
        *,
        CASE
            WHEN (SELECT is_tied FROM first_rows) THEN score
        END AS band
    FROM typed_rows
),
-- One pass that counts the rows of each label, and in n those that can be used.
label_counts AS (
    SELECT
        label,
        CASE
            WHEN label = '1' THEN 1
            WHEN (label IN ('0', '1') OR CAST(label AS TEXT) <> 'NaN') THEN 0
        END AS is_positive,
        band,
        CASE
            WHEN (label IN ('0', '1') OR CAST(label AS TEXT) <> 'NaN')
            THEN COUNT(score)
            ELSE 0
        END AS n,
        COUNT(*) AS row_count
    FROM banded_rows
    GROUP BY label, band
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
-- The rows that count, each with its weight under its class.
usable_rows AS NOT MATERIALIZED (
    SELECT
        score,
        CASE WHEN label = '1' THEN CAST(1 AS DOUBLE PRECISION) ELSE 0 END AS positives,
        CASE WHEN label = '1' THEN 0 ELSE CAST(1 AS DOUBLE PRECISION) END AS negatives
    FROM typed_rows
    WHERE (label IN ('0', '1') OR CAST(label AS TEXT) <> 'NaN')
        AND score IS NOT NULL
),
-- The rows used and left out.
group_totals AS (
    SELECT
        CAST(SUM(n) AS BIGINT) AS n,
        CAST(SUM(row_count - n) AS BIGINT) AS n_excluded
    FROM label_counts
),
-- The look-up suits where the scores are mostly distinct and the class that it sorts is small.
plan_choice AS MATERIALIZED (
    SELECT
        CASE WHEN SUM(n * is_positive) <= SUM(n * (1 - is_positive)) THEN 1 ELSE 0 END AS sorted_class,
        NOT (SELECT is_tied FROM first_rows)
            AND COALESCE(LEAST(SUM(n * is_positive), SUM(n * (1 - is_positive))), 0)
                <= LEAST(10000000, SUM(n) * 0.5) AS looks_up
    FROM label_counts
),
-- If it does not: the counts of tied scores from the first pass, or else all rows.
other_rows AS (
    SELECT
        band AS score,
        CASE WHEN is_positive = 1 THEN CAST(n AS DOUBLE PRECISION) ELSE 0 END AS positives,
        CASE WHEN is_positive = 0 THEN CAST(n AS DOUBLE PRECISION) ELSE 0 END AS negatives
    FROM label_counts
    WHERE (SELECT is_tied FROM first_rows)
        AND n > 0
    UNION ALL
    SELECT *
    FROM usable_rows
    WHERE (SELECT NOT looks_up AND NOT is_tied FROM plan_choice, first_rows)
),
-- Each row of the smaller class at its score and at the next float64, so that a tie passes just one.
rungs AS (
    SELECT
        rung
    FROM usable_rows
    CROSS JOIN LATERAL UNNEST(ARRAY[
        score,
        CASE
            WHEN ABS(score) BETWEEN 1e-290 AND 1e300 THEN score + ABS(score) * 1.1102230246251568e-16
            WHEN ABS(score) < 4e-308 THEN score + 5e-324
            WHEN ABS(score) < 1 THEN (score * 2 ^ 99 + ABS(score * 2 ^ 99) * 1.1102230246251568e-16) / 2 ^ 99
            WHEN score = 'Infinity' THEN 'NaN' -- which sorts above it
            WHEN score = '-Infinity' THEN -1.7976931348623157e308
            WHEN score = 1.7976931348623157e308 THEN 'Infinity'
            ELSE score + ABS(score) * 1.1102230246251568e-16
        END
    ]) AS rung
    WHERE SIGN(positives) = (SELECT sorted_class FROM plan_choice)
        AND (SELECT looks_up FROM plan_choice)
),
-- Those rungs as one sorted array.
ladders AS MATERIALIZED (
    SELECT
        CAST(NULLIF(COUNT(*), 0) AS DOUBLE PRECISION) AS height,
        ARRAY_AGG(rung ORDER BY rung) AS rungs
    FROM rungs
),
-- For each row of the larger class, the share of the smaller that outranks it; ties count half.
looked_up AS (
    SELECT
        1 - WIDTH_BUCKET(score, (SELECT rungs FROM ladders)) / (SELECT height FROM ladders) AS outranked
    FROM (
        SELECT *
        FROM usable_rows
        WHERE SIGN(positives) <> (SELECT sorted_class FROM plan_choice) AND (SELECT looks_up FROM plan_choice)
    ) taken
),
-- One row for each distinct score, so that ties form one point.
score_counts AS (
    SELECT
        score,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM other_rows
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
portable_areas AS (
    SELECT
        SUM(negatives * ((tp - positives / 2) / NULLIF(total_positives, 0))) / NULLIF(SUM(negatives), 0) AS roc_auc
    FROM cumulative
),
-- The area, whichever way was taken.
areas AS (
    SELECT
        -- The share by which one class outranks the other is 1 less the other's.
        ABS((SELECT 1 - sorted_class FROM plan_choice) - SUM(outranked) / COUNT(*)) AS roc_auc
    FROM looked_up
    HAVING COUNT(*) > 0
    UNION ALL
    SELECT *
    FROM portable_areas
    WHERE NOT (SELECT looks_up FROM plan_choice)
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

WITH
-- The only step that reads the source.
source_rows AS (
    SELECT
        (SELECT COUNT(*) FROM (
            SELECT 1 AS found
            FROM outcomes labels
            WHERE labels.id IS NOT NULL
            GROUP BY labels.id
            HAVING COUNT(*) > 1
        ) repeated) AS repeated_keys,
        scores.region AS group_1,
        TRUNC(CASE WHEN REGEXP_LIKE(DUMP(scores.scored_at), '^Typ=(181|188|231|232) ')
            THEN TO_DATE(TO_CHAR(
                CAST(scores.scored_at AS TIMESTAMP(9) WITH TIME ZONE) AT TIME ZONE 'Europe/Paris', 'YYYY-MM-DD'
            ), 'YYYY-MM-DD')
            ELSE CAST(TRUNC(scores.scored_at) AS DATE)
        END, 'IW') AS group_2,
        labels.y AS label,
        scores.p AS score,
        scores.w AS weight
    FROM scores scores
    LEFT JOIN outcomes labels
        ON labels.id = scores.id
    WHERE scores.model = 'it''s'
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        group_1,
        group_2,
        repeated_keys,
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN REGEXP_LIKE(CAST(label AS VARCHAR2(4000)), '^-1([.,]0+)?(E[+]0+)? *$') THEN -1
            WHEN CAST(label AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN') THEN 2
        END AS label,
        NULLIF(CAST(score AS BINARY_DOUBLE), CAST('NaN' AS BINARY_DOUBLE)) AS score,
        NULLIF(CAST(weight AS BINARY_DOUBLE), CAST('NaN' AS BINARY_DOUBLE)) AS weight
    FROM source_rows
),
-- One row for each distinct score, so that ties form one point.
period_score_counts AS (
    SELECT /*+ MATERIALIZE */
        group_1,
        group_2,
        score,
        SUM(CASE WHEN label = 1 AND score IS NOT NULL AND weight > 0 THEN weight ELSE 0 END) AS positives,
        SUM(CASE WHEN label <> 1 AND score IS NOT NULL AND weight > 0 THEN weight ELSE 0 END) AS negatives,
        COUNT(CASE WHEN label IS NOT NULL AND
            score IS NOT NULL AND
            weight IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(CASE WHEN weight < 0 OR weight > CAST('1E290' AS BINARY_DOUBLE) THEN 1 END) AS bad_weights,
        MAX(repeated_keys) AS repeats
    FROM cases
    GROUP BY group_1, group_2, score
),
-- Each row once for each rolling window that holds its period. No window ends after the last period.
period_score_counts_in_windows AS (
    SELECT
        group_1,
        score,
        group_2 + CAST((bin - 1) * 7 AS INTEGER) AS group_2,
        group_2 AS own_period,
        positives,
        negatives,
        n,
        row_count,
        min_other_label,
        max_other_label,
        bad_weights,
        repeats
    FROM period_score_counts
    CROSS JOIN (SELECT LEVEL AS bin FROM DUAL CONNECT BY LEVEL <= 4) numbers
    WHERE (bin = 1 OR group_2 + CAST((bin - 1) * 7 AS INTEGER) <= (SELECT MAX(group_2) FROM period_score_counts))
),
-- The counts of each rolling window, added up from its periods.
score_counts AS (
    SELECT
        group_1,
        group_2,
        score,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives,
        SUM(n) AS n,
        SUM(row_count) AS row_count,
        MIN(min_other_label) AS min_other_label,
        MAX(max_other_label) AS max_other_label,
        SUM(bad_weights) AS bad_weights,
        MAX(repeats) AS repeats
    FROM period_score_counts_in_windows
    GROUP BY group_1, group_2, score
),
-- True and false positives with each score as the threshold. input_error is NULL when labels and weights are valid.
cumulative AS (
    SELECT
        score_counts.*,
        SUM(positives) OVER (PARTITION BY group_1, group_2 ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (PARTITION BY group_1, group_2 ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER (
            PARTITION BY group_1, group_2 ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS total_positives,
        SUM(negatives) OVER (
            PARTITION BY group_1, group_2 ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS total_negatives,
        CASE
            WHEN MAX(repeats) OVER () > 0 THEN 'repeated keys'
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN SUM(bad_weights) OVER () > 0 THEN 'bad weight'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM score_counts
)
-- AUC is the chance that a positive outranks a negative; ties count half.
SELECT
    group_1 AS region,
    group_2 AS period,
    CAST(SUM(n) AS NUMBER(19)) AS n,
    CAST(SUM(row_count - n) AS NUMBER(19)) AS n_excluded,
    SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
        / NULLIF(SUM(positives), 0) AS roc_auc
FROM cumulative
WHERE input_error IS NULL
GROUP BY group_1, group_2
ORDER BY region ASC NULLS LAST, period ASC NULLS LAST

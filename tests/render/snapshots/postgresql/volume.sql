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
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS TEXT) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS TEXT) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE PRECISION), 'NaN') AS score
    FROM source_rows
),
-- The counts of the scored rows, with or without a label.
group_counts AS (
    SELECT
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS DOUBLE PRECISION) AS total,
        SUM(CASE WHEN score IS NOT NULL AND ABS(score) < '1e+100'::FLOAT8
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN NOT ABS(score) < '1e+100'::FLOAT8 THEN score END) AS infinite,
        CAST(COUNT(CASE WHEN label IS NOT NULL THEN score END) AS DOUBLE PRECISION) AS labelled,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cases
),
-- input_error is NULL when the labels and weights of all groups are valid.
checked AS (
    SELECT
        group_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM group_counts
)
-- An infinite score leaves the mean undefined.
SELECT
    CAST(n AS BIGINT) AS n,
    CAST(row_count - n AS BIGINT) AS n_excluded,
    CASE WHEN infinite = 0 THEN score_sum / NULLIF(total, 0) END AS mean_score,
    labelled / NULLIF(total, 0) AS labelled_share
FROM checked
WHERE input_error IS NULL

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
        CASE WHEN PG_TYPEOF(COALESCE(score, NULL)) = 'real'::regtype THEN 1 ELSE 0 END AS is_float32,
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS TEXT) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS TEXT) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE PRECISION), 'NaN') AS score
    FROM source_rows
),
-- The score that each row is counted under. It is NULL for a row that is left out.
scored_rows AS (
    SELECT
        cases.*,
        CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN
            score
        END AS counted_score
    FROM cases
),
-- The counts at each score.
score_counts AS (
    SELECT
        counted_score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END) AS positive_rows,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positive_squares,
        COUNT(CASE WHEN label <> 1 THEN score END) AS negative_rows,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negative_squares,
        MAX(is_float32) AS is_float32,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM scored_rows
    GROUP BY counted_score
),
-- input_error is NULL when the labels and weights of all groups are valid.
checked AS (
    SELECT
        score_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM score_counts
)
-- A row for each score, and one with a NULL score for any rows left out.
SELECT
    counted_score AS score,
    positives,
    negatives,
    CAST(n AS BIGINT) AS n,
    CAST(row_count - n AS BIGINT) AS n_excluded,
    CAST(positive_rows AS BIGINT) AS positive_rows,
    CAST(negative_rows AS BIGINT) AS negative_rows,
    positive_squares,
    negative_squares,
    CAST(64 - 32 * is_float32 AS BIGINT) AS score_bits
FROM checked
WHERE input_error IS NULL
ORDER BY score ASC NULLS LAST

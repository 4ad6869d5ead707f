WITH
-- The only step that reads the source. NaN counts as missing.
cases AS (
    SELECT
        CASE WHEN CAST(scores.guess AS TEXT) <> 'NaN'
            THEN REGEXP_REPLACE(REGEXP_REPLACE(CAST(scores.guess AS TEXT), '[.]0+$', ''), '^-0$', '0')
        END AS feature_1
    FROM scores
),
-- Each row's grade.
graded_rows AS (
    SELECT
        cases.*,
        feature_1 AS grade
    FROM cases
),
-- The counts in each grade.
grade_counts AS (
    SELECT
        grade,
        CAST(COUNT(*) AS DOUBLE PRECISION) AS total,
        COUNT(*) AS n,
        COUNT(*) AS row_count
    FROM graded_rows
    GROUP BY grade
),
-- input_error is NULL when the labels and weights of all groups are valid.
checked AS (
    SELECT
        grade_counts.*,
        CASE
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM grade_counts
),
-- The counts of the rows that have a grade.
listed_grades AS (
    SELECT * FROM (
        SELECT
            grade, n, total,
            0 AS unlisted
        FROM checked
        WHERE input_error IS NULL
    ) sound
    WHERE n > 0 AND grade IS NOT NULL
),
-- Each grade's share of the weight.
shares AS (
    SELECT
        listed_grades.*,
        total / NULLIF(SUM(total) OVER (), 0) AS grade_share
    FROM listed_grades
)
-- The scaled index runs from 0, for equal grades, to 1, for a single one.
SELECT
    CAST(SUM(n) AS BIGINT) AS n,
    CAST(COUNT(*) AS BIGINT) AS grade_count,
    MAX(grade_share) AS largest_share,
    SUM(grade_share * grade_share) AS herfindahl,
    1 + LN(SUM(grade_share * grade_share)) / NULLIF(LN(CAST(COUNT(*) AS DOUBLE PRECISION)), 0) AS scaled_herfindahl
FROM shares
HAVING COUNT(*) > 0

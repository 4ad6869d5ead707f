WITH
-- The only step that reads the source. NaN counts as missing.
cases AS (
    SELECT
        CASE WHEN CAST(scores.guess AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN')
            THEN REGEXP_REPLACE(REGEXP_REPLACE(CASE
                WHEN REGEXP_LIKE(DUMP(scores.guess), '^Typ=(2|101) ') THEN
                    CASE WHEN CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_DOUBLE) = 0
                            OR ABS(CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_DOUBLE)) BETWEEN 1e-5 AND 1e15
                        THEN RTRIM(TO_CHAR(
                            CAST(TO_CHAR(CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_DOUBLE), '9D99999999999999EEEE') AS NUMBER),
                            'FM9999999999999990.99999999999999999999'
                        ), '.')
                        ELSE TO_CHAR(CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_DOUBLE))
                    END
                WHEN REGEXP_LIKE(DUMP(scores.guess), '^Typ=100 ') THEN
                    CASE WHEN CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_FLOAT) = 0
                            OR ABS(CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_FLOAT)) BETWEEN 1e-5 AND 1e7
                        THEN RTRIM(TO_CHAR(
                            CAST(TO_CHAR(CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_FLOAT), '9D999999EEEE') AS NUMBER),
                            'FM9999999999999990.99999999999999999999'
                        ), '.')
                        ELSE TO_CHAR(CAST(CAST(scores.guess AS VARCHAR2(4000)) AS BINARY_FLOAT))
                    END
                ELSE CAST(scores.guess AS VARCHAR2(4000))
            END, '[.,]0+$', ''), '^-0$', '0')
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
        CAST(COUNT(*) AS BINARY_DOUBLE) AS total,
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
    CAST(SUM(n) AS NUMBER(19)) AS n,
    CAST(COUNT(*) AS NUMBER(19)) AS grade_count,
    MAX(grade_share) AS largest_share,
    SUM(grade_share * grade_share) AS herfindahl,
    1 + LN(SUM(grade_share * grade_share)) / NULLIF(LN(CAST(COUNT(*) AS BINARY_DOUBLE)), 0) AS scaled_herfindahl
FROM shares
HAVING COUNT(*) > 0

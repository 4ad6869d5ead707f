WITH
-- The only step that reads the source.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p_a AS probability_1,
        scores.p_b AS probability_2
    FROM scores
),
-- NaN counts as missing.
cases AS (
    SELECT
        CASE
            WHEN label = 'a' THEN 1
            WHEN label = 'b' THEN 2
            WHEN CAST(label AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN') THEN 0
        END AS label,
        NULLIF(CAST(probability_1 AS BINARY_DOUBLE), CAST('NaN' AS BINARY_DOUBLE)) AS probability_1,
        NULLIF(CAST(probability_2 AS BINARY_DOUBLE), CAST('NaN' AS BINARY_DOUBLE)) AS probability_2
    FROM source_rows
),
-- Each row with the probability of its true class, and its likeliest class.
predictions AS (
    SELECT
        cases.*,
        CASE GREATEST(probability_1, probability_2)
            WHEN probability_1 THEN 1
            WHEN probability_2 THEN 2
        END AS predicted,
        CASE WHEN probability_1 IS NOT NULL AND probability_2 IS NOT NULL THEN
            CASE label
                WHEN 1 THEN probability_1
                WHEN 2 THEN probability_2
                ELSE 0
            END
        END AS hit
    FROM cases
),
-- The cells of the confusion matrix that hold a row.
cells AS (
    SELECT
        label,
        predicted,
        CAST(COUNT(CASE WHEN label IS NOT NULL AND hit IS NOT NULL THEN 1 END) AS BINARY_DOUBLE) AS total,
        COUNT(CASE WHEN label IS NOT NULL AND hit IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        COUNT(CASE WHEN label = 0 AND label IS NOT NULL AND hit IS NOT NULL THEN 1 END) AS unknown_label
    FROM predictions
    GROUP BY label, predicted
),
-- input_error is NULL when the labels and weights of all groups are valid.
checked AS (
    SELECT /*+ MATERIALIZE */
        cells.*,
        CASE
            WHEN SUM(unknown_label) OVER () > 0 THEN 'unknown label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM cells
),
-- For each class: the weight of its true cases, of its predictions, and of its correct predictions.
class_counts AS (
    SELECT
        CASE WHEN is_predicted = 0 THEN label ELSE predicted END AS class,
        SUM((1 - is_predicted) * total) AS support,
        SUM(is_predicted * total) AS flagged,
        SUM(CASE WHEN is_predicted = 0 AND label = predicted THEN total ELSE 0 END) AS tp
    FROM checked
    CROSS JOIN (SELECT 0 AS is_predicted FROM DUAL UNION ALL SELECT 1 FROM DUAL) sides
    WHERE input_error IS NULL AND total > 0
    GROUP BY CASE WHEN is_predicted = 0 THEN label ELSE predicted END
),
-- Each group's classes, and a number that stands for the group.
group_classes AS (
    SELECT /*+ MATERIALIZE */
        1 AS group_number,
        class
    FROM class_counts
),
-- Every pair of a group's classes, with its weight or 0.
matrix AS (
    SELECT
        label,
        predicted,
        label AS label_order,
        predicted AS predicted_order,
        SUM(total) AS total
    FROM (
        SELECT label, predicted, total
        FROM checked
        WHERE input_error IS NULL AND total > 0
        UNION ALL
        SELECT observed.class, flagged.class, 0
        FROM group_classes observed
        JOIN group_classes flagged ON flagged.group_number = observed.group_number
    ) both_kinds
    GROUP BY label, predicted
)
-- The result, with the name of each class.
SELECT
    CASE label
        WHEN 1 THEN 'a'
        WHEN 2 THEN 'b'
    END AS actual,
    CASE predicted
        WHEN 1 THEN 'a'
        WHEN 2 THEN 'b'
    END AS predicted,
    total
FROM matrix
ORDER BY matrix.label_order ASC, matrix.predicted_order ASC

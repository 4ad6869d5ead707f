WITH
-- The source with all its columns, under the session's own settings.
given_65b8e381 AS (SELECT COLUMNS('') FROM scores)
SELECT * FROM (
WITH
-- The only step that names this table.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p AS score
    FROM given_65b8e381 scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'true', '1') THEN 1
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'false', '0') THEN 0
            WHEN toString(label) = '-1' THEN -1
            WHEN lower(toString(label)) NOT IN ('nan', '-nan') THEN 2
        END AS label,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM source_rows
),
-- What is scored, with a label or without.
group_counts AS (
    SELECT
        CAST(COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS Nullable(Float64)) AS total,
        SUM(CASE WHEN score IS NOT NULL AND ABS(score) < 1e+100
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN NOT ABS(score) < 1e+100 THEN score END) AS infinite,
        CAST(COUNT(CASE WHEN label IS NOT NULL THEN score END) AS Nullable(Float64)) AS labelled,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cases
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        group_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM group_counts
)
-- An infinite score leaves the mean undefined.
SELECT
    CAST(n AS Nullable(Int64)) AS n,
    CAST(row_count - n AS Nullable(Int64)) AS n_excluded,
    CASE WHEN infinite = 0 THEN score_sum / NULLIF(total, 0) END AS mean_score,
    labelled / NULLIF(total, 0) AS labelled_share
FROM checked
WHERE fault IS NULL
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

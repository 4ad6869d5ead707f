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
-- Each row's place. Tied scores share their hits and their missing labels evenly.
ranked_rows AS (
    SELECT
        cases.*,
        COUNT(*) OVER (ORDER BY score DESC NULLS LAST ROWS UNBOUNDED PRECEDING) AS place,
        COUNT(CASE WHEN label = 1 THEN 1 END) OVER (ORDER BY score DESC NULLS LAST ROWS UNBOUNDED PRECEDING) AS ideal_place,
        AVG(CASE WHEN label = 1 THEN CAST(1 AS Nullable(Float64)) ELSE 0 END)
            OVER (ORDER BY score DESC NULLS LAST RANGE CURRENT ROW) AS hit_share,
        AVG(CASE WHEN label IS NULL THEN CAST(1 AS Nullable(Float64)) ELSE 0 END)
            OVER (ORDER BY score DESC NULLS LAST RANGE CURRENT ROW) AS unlabelled_share
    FROM cases
),
-- What the first 4 places hold.
queues AS (
    SELECT
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        MIN(CASE WHEN place <= 4 THEN score END) AS last_score,
        SUM(CASE WHEN score IS NOT NULL AND place <= 4 THEN hit_share ELSE 0 END) AS hits,
        SUM(CASE WHEN score IS NOT NULL AND place <= 4 THEN unlabelled_share ELSE 0 END) AS unlabelled,
        SUM(CASE WHEN score IS NOT NULL AND place <= 4 THEN hit_share / LN(CAST(1 AS Nullable(Float64)) + place) END) AS gain,
        SUM(CASE WHEN score IS NOT NULL AND label = 1 AND ideal_place <= 4
            THEN 1 / LN(CAST(1 AS Nullable(Float64)) + ideal_place) END) AS ideal_gain,
        COUNT(CASE WHEN score IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM ranked_rows
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        queues.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM queues
)
-- Precision is among the places that may have a label, so a short list still divides by 4.
SELECT
    CAST(n AS Nullable(Int64)) AS n,
    last_score AS threshold,
    CAST(LEAST(n, 4) AS Nullable(Float64)) AS flagged,
    unlabelled,
    hits,
    CASE WHEN n > 0 THEN hits / NULLIF(4 - unlabelled, 0) END AS precision,
    hits / NULLIF(positives, 0) AS recall,
    gain / ideal_gain AS ndcg
FROM checked
WHERE fault IS NULL
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

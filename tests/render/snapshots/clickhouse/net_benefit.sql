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
        CASE WHEN toTypeName(score) LIKE '%Float32%' THEN 1 ELSE 0 END AS is_float32,
        CASE
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'true', '1') THEN 1
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'false', '0') THEN 0
            WHEN toString(label) = '-1' THEN -1
            WHEN lower(toString(label)) NOT IN ('nan', '-nan') THEN 2
        END AS label,
        IF(isNaN(CAST(score AS Nullable(Float64))), NULL, CAST(score AS Nullable(Float64)) + 0) AS score
    FROM source_rows
),
-- The thresholds in the order given, and a place for what lies below them all.
thresholds AS (
    SELECT 0 AS place, CAST(NULL AS Nullable(Float64)) AS threshold
    UNION ALL SELECT 1, 0.25
    UNION ALL SELECT 2, 0.6
),
-- Each threshold starts a bin.
bins AS (
    SELECT
        ROW_NUMBER() OVER (ORDER BY threshold ASC NULLS FIRST, place ASC) AS bin,
        threshold AS low,
        LEAD(threshold) OVER (ORDER BY threshold ASC NULLS FIRST, place ASC) AS high,
        (SELECT MAX(is_float32) FROM cases) AS is_float32,
        place,
        threshold
    FROM thresholds
),
-- Where each bin starts and ends, in the precision of the scores.
bin_edges AS (
    SELECT
        bin,
        CASE WHEN bin > 1 THEN CASE
            WHEN is_float32 = 0 OR ABS(low) > 3.4028235e38 THEN low
            WHEN ABS(low) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(low AS Nullable(Float32)) AS Nullable(Float64))
        END END AS edge,
        CASE WHEN bin < MAX(bin) OVER () THEN CASE
            WHEN is_float32 = 0 OR ABS(high) > 3.4028235e38 THEN high
            WHEN ABS(high) < 7.0065e-46 THEN 0
            ELSE CAST(CAST(high AS Nullable(Float32)) AS Nullable(Float64))
        END END AS next_edge
    FROM bins
),
-- Each row with its bin.
binned_rows AS (
    SELECT
        cases.*,
        toUInt64(1 + arrayCount(edge -> edge <= score, (SELECT groupArray(edge) FROM bin_edges WHERE bin > 1))) AS bin
    FROM cases
),
-- What each bin holds.
bin_counts AS (
    SELECT
        bin,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(CASE WHEN label IS NOT NULL AND score NOT BETWEEN 0 AND 1 THEN score END) AS improbable
    FROM binned_rows
    GROUP BY bin
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        bin_counts.*,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
            WHEN SUM(improbable) OVER () > 0 THEN 'not probabilities'
        END AS fault
    FROM bin_counts
),
-- The weight in each bin, empty bins included.
every_bin AS (
    SELECT
        bin,
        MAX(place) AS place,
        MAX(threshold) AS threshold,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM (
        SELECT bin, place, threshold, 0 AS positives, 0 AS negatives
        FROM (SELECT DISTINCT fault FROM checked WHERE fault IS NULL) all_groups
        CROSS JOIN (SELECT bin, place, threshold FROM bins) all_bins
        UNION ALL
        SELECT bin, NULL, NULL, positives, negatives
        FROM checked
        WHERE fault IS NULL AND positives + negatives > 0
    ) filled
    GROUP BY bin
),
-- A threshold flags its own bin and those above.
cells AS (
    SELECT *
    FROM (
        SELECT
            SUM(positives) OVER (ORDER BY bin DESC ROWS UNBOUNDED PRECEDING) AS tp,
            SUM(negatives) OVER (ORDER BY bin DESC ROWS UNBOUNDED PRECEDING) AS fp,
            SUM(positives) OVER (
                ORDER BY bin ASC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS fn,
            SUM(negatives) OVER (
                ORDER BY bin ASC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS tn,
            place,
            threshold
        FROM every_bin
    ) all_cells
    WHERE place > 0
)
-- A false alarm weighs the threshold's odds against a positive caught.
SELECT
    threshold,
    (tp - fp * threshold / (1 - threshold)) / NULLIF(tp + fp + fn + tn, 0) AS net_benefit,
    (tp + fn - (fp + tn) * threshold / (1 - threshold)) / NULLIF(tp + fp + fn + tn, 0) AS treat_all
FROM cells
ORDER BY place ASC
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

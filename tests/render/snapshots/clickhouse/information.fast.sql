-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
WITH
-- The source with all its columns, under the session's own settings.
given_65b8e381 AS (SELECT COLUMNS('') FROM scores)
SELECT * FROM (
WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2,
        scores.y AS label
    FROM given_65b8e381 scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        IF(isNaN(CAST(feature_1 AS Nullable(Float64))), NULL, CAST(feature_1 AS Nullable(Float64)) + 0) AS feature_1,
        CASE WHEN lower(toString(feature_2)) NOT IN ('nan', '-nan')
            THEN REGEXP_REPLACE(CAST(feature_2 AS Nullable(String)), '[.]0+$', '')
        END AS feature_2,
        CASE
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'true', '1') THEN 1
            WHEN toString(label) = IF(toTypeName(label) LIKE '%Bool%', 'false', '0') THEN 0
            WHEN toString(label) = '-1' THEN -1
            WHEN lower(toString(label)) NOT IN ('nan', '-nan') THEN 2
        END AS label
    FROM source_rows
),
-- Each row once for each feature.
feature_rows AS (
    SELECT
        label,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS Nullable(Float64))
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS Nullable(String))
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN (SELECT number + 1 AS bin FROM numbers(2)) numbers
),
-- A feature's value takes the place of the score, for its quantiles.
feature_values AS (
    SELECT
        feature_number,
        category,
        label,
        CASE WHEN feature_value IS NULL THEN 0 ELSE 1 END AS is_number,
        CAST(COALESCE(feature_value, 0) AS Nullable(Float64)) AS score
    FROM feature_rows
),
-- Each row with its band: the score rounded to 14 bits.
banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= 9.7453140114e+288 THEN score
            ELSE score * 549755813889.0
                - (score * 549755813889.0 - score)
        END AS band
    FROM feature_values
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        feature_number,
        category,
        is_number,
        band,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY feature_number, category, is_number, band, score
),
-- What each band holds, at its lowest score.
band_counts AS (
    SELECT
        feature_number,
        category,
        is_number,
        band,
        MIN(score) AS score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS Nullable(Float64)) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS Nullable(Float64)) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(*) AS rows_read
    FROM banded_rows
    GROUP BY feature_number, category, is_number, band
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
band_ends AS (
    SELECT
        band_counts.*,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp,
        SUM(positives) OVER (PARTITION BY feature_number, category, is_number) AS total_positives,
        SUM(negatives) OVER (PARTITION BY feature_number, category, is_number) AS total_negatives,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM band_counts
),
-- The counts inside each band.
running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS positives_inside,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS negatives_inside,
        SUM(rows_read) OVER (
            PARTITION BY feature_number, category, is_number, band ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS rows_inside
    FROM score_counts
),
-- True and false positives when each score in turn is the threshold.
cumulative AS (
    SELECT
        running_counts.*,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN tp
            ELSE LEAST(tp, tp_before + positives_inside)
        END AS tp,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN throwIf(1 = materialize(1), 'The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN fp
            ELSE LEAST(fp, fp_before + negatives_inside)
        END AS fp,
        total_positives,
        total_negatives,
        fault
    FROM running_counts
    LEFT JOIN (
        SELECT
            *,
            COALESCE(LAG(tp) OVER (PARTITION BY feature_number, category, is_number ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (PARTITION BY feature_number, category, is_number ORDER BY score DESC), 0) AS fp_before
        FROM band_ends
    ) band_ends
        ON band_ends.feature_number IS NOT DISTINCT FROM running_counts.feature_number
        AND band_ends.category IS NOT DISTINCT FROM running_counts.category
        AND band_ends.is_number IS NOT DISTINCT FROM running_counts.is_number
        AND band_ends.band IS NOT DISTINCT FROM running_counts.band
),
-- Bins of equal weight. Equal values stay together, in the bin that holds the middle of their weight.
quantiles AS (
    SELECT
        feature_number,
        category,
        is_number,
        LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
            / (total_positives + total_negatives)) * 10 + 1e-9)) AS quantile,
        MIN(score) AS lowest,
        MAX(highest) AS highest,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM cumulative
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY feature_number, category, is_number, LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
        / (total_positives + total_negatives)) * 10 + 1e-9))
),
-- A value that fills a bin alone ends it at the next float64, unless a heavier one fills the next bin.
ends AS (
    SELECT
        neighbours.*,
        CASE
            WHEN next_lowest IS NULL OR lowest < highest OR lowest > 1e+308
                OR next_lowest = next_highest AND next_weight > (positives + negatives) * (1 - 1e-9)
                THEN next_lowest
            ELSE CASE
                WHEN lowest < (-1.7976931348623157e+308) THEN (-1.7976931348623157e+308)
                WHEN ABS(lowest) < 1e-300 THEN lowest + 5e-324
                ELSE lowest + ABS(lowest) * 1.1102230246251568e-16
            END
        END AS high
    FROM (
        SELECT
            quantiles.*,
            LEAD(lowest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_lowest,
            LEAD(highest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_highest,
            LEAD(positives + negatives) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_weight
        FROM quantiles
    ) neighbours
),
-- Each bin begins where the one before it ends.
bins AS (
    SELECT
        feature_number,
        category,
        is_number,
        ROW_NUMBER() OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS bin,
        LAG(high) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS low,
        high,
        lowest,
        positives,
        negatives
    FROM ends
),
-- The bins of all features. That of a constant holds no other value.
feature_bins AS (
    SELECT
        feature_number,
        category,
        CASE WHEN is_number = 1 THEN bin END AS bin,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < 1e+308
            THEN lowest
            ELSE low
        END AS low,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < 1e+308
            THEN CASE
                WHEN lowest < (-1.7976931348623157e+308) THEN (-1.7976931348623157e+308)
                WHEN ABS(lowest) < 1e-300 THEN lowest + 5e-324
                ELSE lowest + ABS(lowest) * 1.1102230246251568e-16
            END
            ELSE high
        END AS high,
        positives,
        negatives
    FROM bins
),
-- Each bin's share of each class. A class that it lacks counts as a share of 0.0001.
shares AS (
    SELECT
        totalled.*,
        CASE
            WHEN category IS NULL AND bin IS NULL THEN 3
            WHEN bin IS NULL THEN 2
            ELSE 1
        END AS kind_number,
        CASE WHEN all_positives > 0 THEN
            CASE WHEN positives / all_positives = 0 THEN 1e-4 ELSE positives / all_positives END
        END AS positive_share,
        CASE WHEN all_negatives > 0 THEN
            CASE WHEN negatives / all_negatives = 0 THEN 1e-4 ELSE negatives / all_negatives END
        END AS negative_share
    FROM (
        SELECT
            feature_bins.*,
            SUM(positives) OVER (PARTITION BY feature_number) AS all_positives,
            SUM(negatives) OVER (PARTITION BY feature_number) AS all_negatives
        FROM feature_bins
    ) totalled
)
-- Each feature's information value. A group with no usable rows keeps its row.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'q'
        WHEN 2 THEN 'guess'
    END AS Nullable(String)) AS feature,
    CAST(SUM(n) AS Nullable(Int64)) AS n,
    SUM(term) AS iv
FROM (
    SELECT feature_number, 0 AS n, (negative_share
            - positive_share)
        * LN(negative_share
            / positive_share) AS term
    FROM shares
    UNION ALL
    SELECT feature_number, n, NULL
    FROM cumulative
    WHERE fault IS NULL
) terms
GROUP BY feature_number
ORDER BY feature_number ASC
SETTINGS join_use_nulls = 1, prefer_column_name_to_alias = 1, allow_lossy_numeric_supertype = 1,
    use_variant_as_common_type = 0, aggregate_functions_null_for_empty = 0,
    short_circuit_function_evaluation = 'force_enable', join_default_strictness = 'ALL'
)
WHERE NOT throwIf(getSetting('readonly') = 1, 'This query needs the settings above. Give the user readonly = 2, not 1')

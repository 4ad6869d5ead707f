-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
WITH
-- The only step that names the source.
baseline_source_rows AS (
    SELECT
        baseline.q AS feature_1,
        baseline.guess AS feature_2,
        baseline.w AS weight
    FROM baseline
),
-- NaN counts as missing.
baseline_cases AS (
    SELECT
        IF(IS_NAN(CAST(feature_1 AS FLOAT64)), NULL, CAST(feature_1 AS FLOAT64)) AS feature_1,
        CASE WHEN LOWER(CAST(feature_2 AS STRING)) <> 'nan'
            THEN REGEXP_REPLACE(CAST(feature_2 AS STRING), '[.]0+$', '')
        END AS feature_2,
        IF(IS_NAN(CAST(weight AS FLOAT64)), NULL, CAST(weight AS FLOAT64)) AS weight
    FROM baseline_source_rows
),
-- Each row once for each feature.
baseline_feature_rows AS (
    SELECT
        weight,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS FLOAT64)
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS STRING)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM baseline_cases
    CROSS JOIN (SELECT bin FROM UNNEST(GENERATE_ARRAY(1, 2)) AS bin) numbers
),
-- A feature's value takes the place of the score, for its quantiles.
baseline_feature_values AS (
    SELECT
        feature_number,
        category,
        weight,
        CASE WHEN feature_value IS NULL THEN 0 ELSE 1 END AS is_number,
        CAST(COALESCE(feature_value, 0) AS FLOAT64) AS score
    FROM baseline_feature_rows
),
-- Each row with its band: the score rounded to 14 bits.
baseline_banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= 9.7453140114e+288 THEN score
            ELSE score * 549755813889.0
                - (score * 549755813889.0 - score)
        END AS band
    FROM baseline_feature_values
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
baseline_score_counts AS (
    SELECT
        feature_number,
        category,
        is_number,
        band,
        score,
        SUM(CASE WHEN score IS NOT NULL AND weight > 0 THEN weight ELSE 0 END) AS positives,
        CAST(0 AS FLOAT64) AS negatives,
        MAX(CASE WHEN weight > 0 THEN score END) AS highest,
        COUNT(CASE WHEN score IS NOT NULL AND weight IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        COUNT(CASE WHEN weight < 0 OR weight > 1e+290 THEN 1 END) AS bad_weights,
        COUNT(*) AS rows_read
    FROM baseline_banded_rows
    GROUP BY feature_number, category, is_number, band, score
),
-- What each band holds, at its lowest score.
baseline_band_counts AS (
    SELECT
        feature_number,
        category,
        is_number,
        band,
        MIN(score) AS score,
        SUM(CASE WHEN score IS NOT NULL AND weight > 0 THEN weight ELSE 0 END) AS positives,
        CAST(0 AS FLOAT64) AS negatives,
        MAX(CASE WHEN weight > 0 THEN score END) AS highest,
        COUNT(CASE WHEN score IS NOT NULL AND weight IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        COUNT(CASE WHEN weight < 0 OR weight > 1e+290 THEN 1 END) AS bad_weights,
        COUNT(*) AS rows_read
    FROM baseline_banded_rows
    GROUP BY feature_number, category, is_number, band
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
baseline_band_ends AS (
    SELECT
        baseline_band_counts.*,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS total_positives,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS total_negatives,
        CASE
            WHEN SUM(bad_weights) OVER () > 0 THEN 'bad weight'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM baseline_band_counts
),
-- The counts inside each band.
baseline_running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number, CAST(band AS STRING) ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS positives_inside,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number, CAST(band AS STRING) ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS negatives_inside,
        SUM(rows_read) OVER (
            PARTITION BY feature_number, category, is_number, CAST(band AS STRING) ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS rows_inside
    FROM baseline_score_counts
),
-- True and false positives when each score in turn is the threshold.
baseline_cumulative AS (
    SELECT
        baseline_running_counts.*,
        CASE
            WHEN baseline_band_ends.rows_read IS NULL
                OR (baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score)
                    <> (rows_inside = baseline_band_ends.rows_read)
                THEN ERROR('The source gave other rows when it was read again. Store them in a table first')
            WHEN baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score THEN tp
            ELSE LEAST(tp, tp_before + positives_inside)
        END AS tp,
        CASE
            WHEN baseline_band_ends.rows_read IS NULL
                OR (baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score)
                    <> (rows_inside = baseline_band_ends.rows_read)
                THEN ERROR('The source gave other rows when it was read again. Store them in a table first')
            WHEN baseline_running_counts.score IS NOT DISTINCT FROM baseline_band_ends.score THEN fp
            ELSE LEAST(fp, fp_before + negatives_inside)
        END AS fp,
        total_positives,
        total_negatives,
        fault
    FROM baseline_running_counts
    LEFT JOIN (
        SELECT
            *,
            COALESCE(LAG(tp) OVER (PARTITION BY feature_number, category, is_number ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (PARTITION BY feature_number, category, is_number ORDER BY score DESC), 0) AS fp_before
        FROM baseline_band_ends
    ) baseline_band_ends
        ON baseline_band_ends.feature_number IS NOT DISTINCT FROM baseline_running_counts.feature_number
        AND baseline_band_ends.category IS NOT DISTINCT FROM baseline_running_counts.category
        AND baseline_band_ends.is_number IS NOT DISTINCT FROM baseline_running_counts.is_number
        AND baseline_band_ends.band IS NOT DISTINCT FROM baseline_running_counts.band
),
-- Bins of equal weight. Equal values stay together, in the bin that holds the middle of their weight.
baseline_quantiles AS (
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
    FROM baseline_cumulative
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY feature_number, category, is_number, LEAST(10, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
        / (total_positives + total_negatives)) * 10 + 1e-9))
),
-- A value that fills a bin alone ends it at the next float64, unless a heavier one fills the next bin.
baseline_ends AS (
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
            baseline_quantiles.*,
            LEAD(lowest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_lowest,
            LEAD(highest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_highest,
            LEAD(positives + negatives) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_weight
        FROM baseline_quantiles
    ) neighbours
),
-- Each bin begins where the one before it ends.
baseline_bins AS (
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
    FROM baseline_ends
),
-- The bins of all features. That of a constant holds no other value.
baseline_feature_bins AS (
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
    FROM baseline_bins
),
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2
    FROM scores
),
-- NaN counts as missing.
cases AS (
    SELECT
        IF(IS_NAN(CAST(feature_1 AS FLOAT64)), NULL, CAST(feature_1 AS FLOAT64)) AS feature_1,
        CASE WHEN LOWER(CAST(feature_2 AS STRING)) <> 'nan'
            THEN REGEXP_REPLACE(CAST(feature_2 AS STRING), '[.]0+$', '')
        END AS feature_2
    FROM source_rows
),
-- Where each range starts, and where the last ends if it does.
edges AS (
    SELECT feature_number, bin, COALESCE(low, CAST('-inf' AS FLOAT64)) AS edge
    FROM baseline_feature_bins
    WHERE bin IS NOT NULL
    UNION ALL
    SELECT feature_number, 2, high
    FROM baseline_feature_bins
    WHERE bin = 1 AND low IS NOT NULL
),
-- Each row once for each feature.
binned_rows AS (
    SELECT
        CASE bin
            WHEN 1 THEN RANGE_BUCKET(feature_1, ARRAY(SELECT edge FROM edges WHERE feature_number = 1 ORDER BY bin ASC))
            WHEN 2 THEN CAST(NULL AS INT64)
        END AS bin,
        CASE bin
            WHEN 1 THEN CAST(NULL AS STRING)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN (SELECT bin FROM UNNEST(GENERATE_ARRAY(1, 2)) AS bin) numbers
),
-- What each bin holds.
bin_counts AS (
    SELECT
        feature_number,
        category,
        bin,
        CAST(COUNT(*) AS FLOAT64) AS total,
        COUNT(*) AS n,
        COUNT(*) AS row_count
    FROM binned_rows
    GROUP BY feature_number, category, bin
),
-- The fault is NULL if the whole input is sound.
checked AS (
    SELECT
        bin_counts.*,
        CASE
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM bin_counts
),
-- The source and the baseline.
both_sides AS (
    SELECT
        both_kinds.*,
        1 AS baseline_group
    FROM (
        SELECT
            0 AS is_baseline, feature_number, category, bin,
            n, total, NULL AS low, NULL AS high, NULL AS baseline_total
        FROM checked WHERE fault IS NULL
        UNION ALL
        SELECT
            1, feature_number, category, bin,
            NULL, NULL, low, high, positives + negatives
        FROM baseline_feature_bins
    ) both_kinds
),
-- Each group beside its baseline. A faulty baseline gives no rows.
compared AS (
    SELECT
        feature_number,
        category,
        bin,
        MAX(n) AS n,
        MAX(total) AS total,
        MAX(low) AS low,
        MAX(high) AS high,
        MAX(baseline_total) AS baseline_total
    FROM (
        SELECT baseline_group, feature_number, category, bin, n, total, low, high, baseline_total
        FROM both_sides
        WHERE is_baseline = 0
        UNION ALL
        SELECT
            our_groups.baseline_group, feature_number, category, bin,
            n, total, low, high, baseline_total
        FROM (SELECT DISTINCT baseline_group FROM both_sides WHERE is_baseline = 0) our_groups
        JOIN (SELECT * FROM both_sides WHERE is_baseline = 1) their_rows
            ON their_rows.baseline_group = our_groups.baseline_group
    ) paired
    CROSS JOIN (
        SELECT COUNT(*) AS baseline_rows
        FROM both_sides
        WHERE is_baseline = 1
    ) whole_baseline
    WHERE baseline_rows > 0
    GROUP BY feature_number, category, bin
),
-- Each side's share of weight in each bin. All values that the baseline lacks form one.
shares AS (
    SELECT
        feature_number,
        kind_number,
        category,
        bin,
        low,
        high,
        SUM(n) AS n,
        COALESCE(SUM(total), 0) / NULLIF(SUM(SUM(total)) OVER (PARTITION BY feature_number), 0) AS actual_share,
        COALESCE(SUM(baseline_total), 0) / SUM(SUM(baseline_total)) OVER (PARTITION BY feature_number) AS baseline_share
    FROM (
        SELECT
            feature_number, low, high, n, total, baseline_total,
            CASE
                WHEN category IS NULL AND bin IS NULL THEN 3
                WHEN baseline_total IS NULL THEN 4
                WHEN bin IS NULL THEN 2
                ELSE 1
            END AS kind_number,
            CASE WHEN baseline_total IS NOT NULL THEN category END AS category,
            CASE WHEN baseline_total IS NOT NULL THEN bin END AS bin
        FROM compared
    ) kinds
    GROUP BY feature_number, kind_number, category, bin, low, high
)
-- Each feature's index. An empty bin counts as a share of 0.0001.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'q'
        WHEN 2 THEN 'guess'
    END AS STRING) AS feature,
    CAST(SUM(n) AS INT64) AS n,
    SUM((CASE WHEN actual_share = 0 THEN 1e-4 ELSE actual_share END
            - CASE WHEN baseline_share = 0 THEN 1e-4 ELSE baseline_share END)
        * LN(CASE WHEN actual_share = 0 THEN 1e-4 ELSE actual_share END
            / CASE WHEN baseline_share = 0 THEN 1e-4 ELSE baseline_share END)) AS psi,
    SUM(CASE WHEN kind_number = 3 THEN actual_share ELSE 0 * actual_share END) AS missing_rate,
    SUM(CASE WHEN kind_number = 3 THEN baseline_share ELSE 0 * baseline_share END) AS baseline_missing_rate
FROM shares
GROUP BY feature_number
ORDER BY feature_number ASC

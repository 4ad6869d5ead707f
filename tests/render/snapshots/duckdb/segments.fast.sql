-- Plan: one sort of the rows, for their ranks.
-- Limits: none, as the sort spills to disk. Few distinct scores suit the portable plan.
-- Plan: bands of scores are counted, and only those that matter are sorted.
-- Limits: none. Over 100 groups, or few distinct scores, suit the portable plan.
WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2,
        scores.y AS label,
        scores.p AS score
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS MATERIALIZED (
    SELECT
        NULLIF(CAST(feature_1 AS DOUBLE), 'NaN') AS feature_1,
        CASE WHEN CAST(feature_2 AS VARCHAR) NOT IN ('nan', '-nan', 'NaN')
            THEN REGEXP_REPLACE(CAST(feature_2 AS VARCHAR), '[.]0+$', '')
        END AS feature_2,
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS VARCHAR) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS VARCHAR) NOT IN ('nan', '-nan', 'NaN') THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE), 'NaN') AS score
    FROM source_rows
),
-- Each row once for each feature.
cut_feature_rows AS (
    SELECT
        label,
        score,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS DOUBLE)
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS VARCHAR)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN GENERATE_SERIES(1, 2) AS numbers (bin)
),
-- A feature's value takes the place of the score, for its quantiles.
cut_feature_values AS (
    SELECT
        feature_number,
        category,
        label,
        CASE WHEN feature_value IS NULL THEN 0 ELSE 1 END AS is_number,
        CASE WHEN score IS NOT NULL THEN COALESCE(feature_value, 0) END AS score
    FROM cut_feature_rows
),
-- Each row with its band: the score rounded to 9 bits.
cut_banded_rows AS MATERIALIZED (
    SELECT
        cut_feature_values.*,
        CASE
            WHEN ABS(score) >= CAST('9.7453140114e+288' AS DOUBLE) THEN score
            ELSE score * CAST('17592186044417' AS DOUBLE)
                - (score * CAST('17592186044417' AS DOUBLE) - score)
        END AS band
    FROM cut_feature_values
),
-- The first pass: what each band holds.
cut_band_counts AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        is_number,
        band,
        MIN(CASE WHEN label IS NOT NULL THEN score END) AS score,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS band_high,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cut_banded_rows
    GROUP BY feature_number, category, is_number, band
),
-- True and false positives when each score in turn is the threshold.
cut_band_curve_so_far AS MATERIALIZED (
    SELECT
        *,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp
    FROM cut_band_counts
),
-- The same, with the totals that they end at.
cut_band_curve AS (
    SELECT
        cut_band_curve_so_far.*,
        total_positives,
        total_negatives
    FROM cut_band_curve_so_far
    JOIN (
        SELECT
            feature_number,
            category,
            is_number,
            MAX(tp) AS total_positives,
            MAX(fp) AS total_negatives
        FROM cut_band_curve_so_far
        GROUP BY feature_number, category, is_number
    ) totals
        ON totals.feature_number IS NOT DISTINCT FROM cut_band_curve_so_far.feature_number
        AND totals.category IS NOT DISTINCT FROM cut_band_curve_so_far.category
        AND totals.is_number IS NOT DISTINCT FROM cut_band_curve_so_far.is_number
),
-- The bands whose single scores matter. The margins are far wider than any rounding.
cut_open_bands AS MATERIALIZED (
    SELECT DISTINCT band
    FROM (
        SELECT
            *,
            (tp + fp - positives - negatives) / NULLIF(total_positives + total_negatives, 0) - 1e-8 AS start_depth,
            (tp + fp) / NULLIF(total_positives + total_negatives, 0) + 1e-8 AS end_depth
        FROM cut_band_curve
    ) placed
    WHERE score < band_high
        AND (LEAST(2, 1 + FLOOR((1 - start_depth) * 2 + 1e-9))
        <> LEAST(2, 1 + FLOOR((1 - end_depth) * 2 + 1e-9)))
),
-- One row for each other band. A second pass counts each score of the open ones, if any.
cut_band_and_score_counts AS (
    SELECT feature_number, category, is_number, score, positives, negatives, highest, n, row_count, min_other_label, max_other_label
    FROM cut_band_counts
    WHERE NOT COALESCE(band IN (SELECT band FROM cut_open_bands), FALSE)
    UNION ALL
    SELECT
        feature_number,
        category,
        is_number,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cut_banded_rows
    WHERE EXISTS (SELECT 1 FROM cut_open_bands)
        AND COALESCE(band IN (SELECT band FROM cut_open_bands), FALSE)
    GROUP BY feature_number, category, is_number, score
),
-- True and false positives when each score in turn is the threshold.
cut_cumulative_so_far AS MATERIALIZED (
    SELECT
        *,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp
    FROM cut_band_and_score_counts
),
-- The same, with the totals that they end at. The fault is NULL on sound input.
cut_cumulative AS (
    SELECT
        cut_cumulative_so_far.*,
        total_positives,
        total_negatives,
        fault
    FROM cut_cumulative_so_far
    JOIN (
        SELECT
            feature_number,
            category,
            is_number,
            MAX(tp) AS total_positives,
            MAX(fp) AS total_negatives
        FROM cut_cumulative_so_far
        GROUP BY feature_number, category, is_number
    ) totals
        ON totals.feature_number IS NOT DISTINCT FROM cut_cumulative_so_far.feature_number
        AND totals.category IS NOT DISTINCT FROM cut_cumulative_so_far.category
        AND totals.is_number IS NOT DISTINCT FROM cut_cumulative_so_far.is_number
    CROSS JOIN (
        SELECT
            CASE
                WHEN MIN(min_other_label) <> MAX(max_other_label) THEN 'unexpected label'
                WHEN MAX(max_other_label) NOT IN (0, -1) THEN 'unexpected label'
                WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
            END AS fault
        FROM cut_cumulative_so_far
    ) verdict
),
-- Bins of equal weight. Equal values stay together, in the bin that holds the middle of their weight.
cut_quantiles AS (
    SELECT
        feature_number,
        category,
        is_number,
        LEAST(2, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
            / (total_positives + total_negatives)) * 2 + 1e-9)) AS quantile,
        MIN(score) AS lowest,
        MAX(highest) AS highest,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives
    FROM cut_cumulative
    WHERE fault IS NULL AND positives + negatives > 0
    GROUP BY feature_number, category, is_number, LEAST(2, 1 + FLOOR((1 - (tp + fp - (positives + negatives) / 2)
        / (total_positives + total_negatives)) * 2 + 1e-9))
),
-- A value that fills a bin alone ends it at the next float64, unless a heavier one fills the next bin.
cut_ends AS (
    SELECT
        neighbours.*,
        CASE
            WHEN next_lowest IS NULL OR lowest < highest OR lowest > CAST('1e+308' AS DOUBLE)
                OR next_lowest = next_highest AND next_weight > (positives + negatives) * (1 - 1e-9)
                THEN next_lowest
            ELSE CASE
                WHEN lowest < CAST('-1.7976931348623157e+308' AS DOUBLE) THEN CAST('-1.7976931348623157e+308' AS DOUBLE)
                WHEN ABS(lowest) < CAST('1e-300' AS DOUBLE) THEN lowest + CAST('5e-324' AS DOUBLE)
                ELSE lowest + ABS(lowest) * CAST('1.1102230246251568e-16' AS DOUBLE)
            END
        END AS high
    FROM (
        SELECT
            cut_quantiles.*,
            LEAD(lowest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_lowest,
            LEAD(highest) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_highest,
            LEAD(positives + negatives) OVER (PARTITION BY feature_number, category, is_number ORDER BY lowest ASC) AS next_weight
        FROM cut_quantiles
    ) neighbours
),
-- Each bin begins where the one before it ends.
cut_bins AS (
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
    FROM cut_ends
),
-- The bins of all features. That of a constant holds no other value.
cut_feature_bins AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        CASE WHEN is_number = 1 THEN bin END AS bin,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < CAST('1e+308' AS DOUBLE)
            THEN lowest
            ELSE low
        END AS low,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < CAST('1e+308' AS DOUBLE)
            THEN CASE
                WHEN lowest < CAST('-1.7976931348623157e+308' AS DOUBLE) THEN CAST('-1.7976931348623157e+308' AS DOUBLE)
                WHEN ABS(lowest) < CAST('1e-300' AS DOUBLE) THEN lowest + CAST('5e-324' AS DOUBLE)
                ELSE lowest + ABS(lowest) * CAST('1.1102230246251568e-16' AS DOUBLE)
            END
            ELSE high
        END AS high,
        positives,
        negatives
    FROM cut_bins
),
-- Where each range starts, and where the last ends if it does.
edges AS (
    SELECT feature_number, bin, COALESCE(low, CAST('-inf' AS DOUBLE)) AS edge
    FROM cut_feature_bins
    WHERE bin IS NOT NULL
    UNION ALL
    SELECT feature_number, 2, high
    FROM cut_feature_bins
    WHERE bin = 1 AND low IS NOT NULL
),
-- Each row once for each feature.
rows_to_bin AS (
    SELECT
        label,
        score,
        CASE bin
            WHEN 1 THEN feature_1
            WHEN 2 THEN CAST(NULL AS DOUBLE)
        END AS feature_value,
        CASE bin
            WHEN 1 THEN CAST(NULL AS VARCHAR)
            WHEN 2 THEN feature_2
        END AS category,
        bin AS feature_number
    FROM cases
    CROSS JOIN GENERATE_SERIES(1, 2) AS numbers (bin)
),
-- Each with its bin.
binned_rows AS MATERIALIZED (
    SELECT
        label,
        score,
        feature_value,
        feature_number,
        category,
        CASE WHEN feature_value IS NOT NULL THEN COALESCE(bin, 0) END AS bin
    FROM rows_to_bin
    LEFT JOIN (
        SELECT feature_number AS edge_feature, bin, edge, LEAD(edge) OVER (PARTITION BY feature_number ORDER BY bin ASC) AS next_edge
        FROM edges
    ) ranges
        ON edge_feature = feature_number AND feature_value >= edge AND (feature_value < next_edge OR next_edge IS NULL)
),
-- The first and last rank of each row's block of equal scores, from the top.
ranked_rows AS (
    SELECT
        binned_rows.*,
        RANK() OVER ranking AS first_rank,
        COUNT(*) OVER ranking AS last_rank
    FROM binned_rows
    WINDOW ranking AS (PARTITION BY feature_number, category, bin ORDER BY CASE WHEN label IS NOT NULL THEN score END DESC NULLS LAST)
),
-- The curve at each score of a positive.
positive_points AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        bin,
        score,
        CAST(COUNT(*) AS DOUBLE) AS positives,
        SUM(CAST(COUNT(*) AS DOUBLE)) OVER (
            PARTITION BY feature_number, category, bin ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        MAX(last_rank - first_rank + 1) - CAST(COUNT(*) AS DOUBLE) AS negatives,
        MAX(last_rank) - SUM(CAST(COUNT(*) AS DOUBLE)) OVER (
            PARTITION BY feature_number, category, bin ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp
    FROM ranked_rows
    WHERE label = 1 AND score IS NOT NULL
    GROUP BY feature_number, category, bin, score
),
-- The totals, in a pass that sorts nothing.
group_counts AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        bin,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE) AS negatives,
        MIN(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS lowest,
        MAX(CASE WHEN label IS NOT NULL AND score IS NOT NULL THEN feature_value END) AS highest,
        SUM(CASE WHEN label IS NOT NULL AND score IS NOT NULL AND ABS(score) < CAST('1e+100' AS DOUBLE)
            THEN score
        END) AS score_sum,
        COUNT(CASE WHEN label IS NOT NULL AND ABS(score) >= CAST('1e+100' AS DOUBLE) THEN score END) AS infinite,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM binned_rows
    GROUP BY feature_number, category, bin
),
-- What the next step puts beside each row. A join costs less here than a window.
checked_totals AS (
    SELECT
        CASE
            WHEN MIN(min_other_label) <> MAX(max_other_label) THEN 'unexpected label'
            WHEN MAX(max_other_label) NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM group_counts
),
-- The fault is NULL if the whole input is sound.
checked AS MATERIALIZED (
    SELECT
        group_counts.*,
        fault
    FROM group_counts
    CROSS JOIN checked_totals
),
-- The end of the curve, with the totals, and then its point at each score of a positive.
corners AS (
    SELECT
        feature_number,
        category,
        bin,
        CAST(NULL AS DOUBLE) AS score,
        CAST('0' AS DOUBLE) AS positives,
        CAST('0' AS DOUBLE) AS negatives,
        positives AS tp,
        negatives AS fp,
        positives AS total_positives,
        negatives AS total_negatives,
        fault,
        lowest,
        highest,
        score_sum,
        infinite,
        n,
        row_count,
        min_other_label,
        max_other_label
    FROM checked
    UNION ALL
    SELECT
        positive_points.feature_number AS feature_number,
        positive_points.category AS category,
        positive_points.bin AS bin,
        positive_points.score,
        positive_points.positives,
        positive_points.negatives,
        positive_points.tp,
        positive_points.fp,
        checked.positives,
        checked.negatives,
        fault, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM positive_points
    JOIN checked
        ON checked.feature_number IS NOT DISTINCT FROM positive_points.feature_number
        AND checked.category IS NOT DISTINCT FROM positive_points.category
        AND checked.bin IS NOT DISTINCT FROM positive_points.bin
    WHERE COALESCE(positive_points.positives, 0) > 0
),
-- The negatives between each corner and the one before it.
runs AS MATERIALIZED (
    SELECT
        corners.*,
        fp - negatives - LAG(fp, 1, CAST('0' AS DOUBLE)) OVER (PARTITION BY feature_number, category, bin ORDER BY score DESC NULLS LAST) AS run
    FROM corners
),
-- The straight pieces of the curve: each corner, and the run of negatives before it.
pieces AS MATERIALIZED (
    SELECT feature_number, category, bin, positives, negatives, tp, fp, total_positives, total_negatives, fault, lowest, highest, score_sum, infinite, n, row_count, min_other_label, max_other_label
    FROM runs
    UNION ALL
    SELECT feature_number, category, bin, 0, run, tp - positives, fp - negatives, total_positives, total_negatives, fault, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL
    FROM runs
    WHERE run > 0
),
-- What the next step puts beside each row. A join costs less here than a window.
centred_totals AS (
    SELECT
        feature_number,
        category,
        bin,
        SUM(positives * ((total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0)))
            / NULLIF(SUM(positives), 0) AS roc_auc
    FROM pieces
    GROUP BY feature_number, category, bin
),
-- The area, beside each piece of the curve.
centred AS (
    SELECT
        pieces.*,
        roc_auc
    FROM pieces
    JOIN centred_totals
        ON centred_totals.feature_number IS NOT DISTINCT FROM pieces.feature_number
        AND centred_totals.category IS NOT DISTINCT FROM pieces.category
        AND centred_totals.bin IS NOT DISTINCT FROM pieces.bin
),
-- How far the placements of each piece lie from the area.
deviations AS (
    SELECT
        centred.*,
        (total_negatives - fp + negatives / 2) / NULLIF(total_negatives, 0) - roc_auc AS positive_deviation,
        (tp - positives / 2) / NULLIF(total_positives, 0) - roc_auc AS negative_deviation
    FROM centred
    WHERE fault IS NULL
),
-- AUC is the chance that a positive outranks a negative; ties count half.
areas AS (
    SELECT
        feature_number,
        category,
        bin,
        CAST(SUM(n) AS BIGINT) AS n,
        CAST(SUM(row_count - n) AS BIGINT) AS n_excluded,
        SUM(positives) AS positives,
        SUM(positives) AS positive_rows,
        SUM(positives * (CASE WHEN ABS(positive_deviation) < 1e-50 THEN 0
            ELSE positive_deviation * positive_deviation END)) AS positive_spread,
        SUM(negatives) AS negatives,
        SUM(negatives) AS negative_rows,
        SUM(negatives * (CASE WHEN ABS(negative_deviation) < 1e-50 THEN 0
            ELSE negative_deviation * negative_deviation END)) AS negative_spread,
        MIN(lowest) AS lowest,
        MAX(highest) AS highest,
        SUM(score_sum) AS score_sum,
        SUM(infinite) AS infinite,
        MAX(roc_auc) AS roc_auc
    FROM deviations
    GROUP BY feature_number, category, bin
),
-- DeLong's standard error.
standard_errors AS (
    SELECT
        areas.*,
        SQRT(
            positive_spread / NULLIF(positives, 0) / NULLIF(positives, 0)
                * positive_rows / NULLIF(positive_rows - 1, 0)
            + negative_spread / NULLIF(negatives, 0) / NULLIF(negatives, 0)
                * negative_rows / NULLIF(negative_rows - 1, 0)
        ) AS standard_error
    FROM areas
)
-- The surest weakness is the segment whose interval ends lowest.
SELECT
    CAST(CASE feature_number
        WHEN 1 THEN 'q'
        WHEN 2 THEN 'guess'
    END AS VARCHAR) AS feature,
    CASE
        WHEN bin IS NULL THEN category
        WHEN lowest = highest THEN CASE WHEN lowest = 0 OR ABS(lowest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(lowest AS DECIMAL(30, 6)) AS VARCHAR), '[.]?0+$', '')
            ELSE CAST(lowest AS VARCHAR)
        END
        ELSE CASE WHEN lowest = 0 OR ABS(lowest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(lowest AS DECIMAL(30, 6)) AS VARCHAR), '[.]?0+$', '')
            ELSE CAST(lowest AS VARCHAR)
        END || ' to ' || CASE WHEN highest = 0 OR ABS(highest) BETWEEN 1e-4 AND 1e15
            THEN REGEXP_REPLACE(CAST(CAST(highest AS DECIMAL(30, 6)) AS VARCHAR), '[.]?0+$', '')
            ELSE CAST(highest AS VARCHAR)
        END
    END AS segment,
    n,
    positives,
    positives / NULLIF(positives + negatives, 0) AS prevalence,
    CASE WHEN infinite = 0 THEN score_sum / NULLIF(positives + negatives, 0) END AS mean_score,
    roc_auc,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc > 1 - 1e-14 THEN POWER(CAST('0.025' AS DOUBLE), CAST('1.0' AS DOUBLE) / LEAST(positive_rows, negative_rows))
        ELSE GREATEST(0, roc_auc - CAST('1.9599639845400536' AS DOUBLE) * standard_error)
    END AS roc_auc_low,
    CASE
        WHEN standard_error IS NULL THEN NULL
        WHEN roc_auc < 1e-14 THEN 1 - POWER(CAST('0.025' AS DOUBLE), CAST('1.0' AS DOUBLE) / LEAST(positive_rows, negative_rows))
        ELSE LEAST(1, roc_auc + CAST('1.9599639845400536' AS DOUBLE) * standard_error)
    END AS roc_auc_high
FROM standard_errors
WHERE n >= 1
ORDER BY roc_auc_high ASC NULLS LAST,
    feature_number ASC,
    bin ASC NULLS LAST,
    category ASC NULLS LAST

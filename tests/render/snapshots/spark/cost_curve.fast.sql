-- Plan: a window inside each band of scores, so that no partition holds them all.
-- Limits: equal scores share a partition. It fails if two reads of the source differ.
WITH
-- The only step that names this table.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p AS score,
        scores.w AS fn_cost
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '1', TRY_CAST(label AS DOUBLE) = 1) THEN 1
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '0', TRY_CAST(label AS DOUBLE) = 0) THEN 0
            WHEN IF(TYPEOF(label) = 'string', CAST(label AS STRING) = '-1', TRY_CAST(label AS DOUBLE) = -1) THEN -1
            WHEN CAST(label AS STRING) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE), CAST('NaN' AS DOUBLE)) AS score,
        NULLIF(CAST(fn_cost AS DOUBLE), CAST('NaN' AS DOUBLE)) AS fn_cost
    FROM source_rows
),
-- Each row with its band: the score rounded to 14 bits.
banded_rows AS (
    SELECT
        *,
        CASE
            WHEN ABS(score) >= CAST('9.7453140114e+288' AS DOUBLE) THEN score
            ELSE score * CAST('549755813889' AS DOUBLE)
                - (score * CAST('549755813889' AS DOUBLE) - score)
        END AS band
    FROM cases
),
-- One row for each distinct score. This is the one large shuffle: the window keeps its partitions.
score_counts AS (
    SELECT
        band,
        score,
        CAST(COUNT(CASE WHEN label = 1 AND
            score IS NOT NULL AND
            fn_cost IS NOT NULL THEN 1 END) AS DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 AND
            score IS NOT NULL AND
            fn_cost IS NOT NULL THEN 1 END) AS DOUBLE) AS negatives,
        COALESCE(SUM(CASE WHEN label IS NOT NULL AND
            score IS NOT NULL AND
            fn_cost IS NOT NULL AND label = 1 AND fn_cost BETWEEN 0 AND CAST('1e+100' AS DOUBLE)
            THEN fn_cost
        END), 0) AS fn_costs,
        COUNT(CASE WHEN label = 1 AND
            score IS NOT NULL AND
            fn_cost IS NOT NULL THEN 1 END)
            + COUNT(CASE WHEN label <> 1 AND
            score IS NOT NULL AND
            fn_cost IS NOT NULL THEN 1 END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label,
        COUNT(CASE WHEN fn_cost NOT BETWEEN 0 AND CAST('1e+100' AS DOUBLE) THEN 1 END) AS bad_costs,
        COUNT(*) AS rows_read
    FROM (SELECT * FROM banded_rows DISTRIBUTE BY band) distributed
    GROUP BY band, score
),
-- What each band holds, at its lowest score.
band_counts AS (
    SELECT
        band,
        MIN(score) AS score,
        SUM(CASE WHEN positives + negatives > 0 THEN 1 END) AS band_point_count,
        SUM(positives) AS positives,
        SUM(negatives) AS negatives,
        SUM(fn_costs) AS fn_costs,
        SUM(n) AS n,
        SUM(row_count) AS row_count,
        MIN(min_other_label) AS min_other_label,
        MAX(max_other_label) AS max_other_label,
        SUM(bad_costs) AS bad_costs,
        SUM(rows_read) AS rows_read
    FROM score_counts
    GROUP BY band
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
band_ends AS (
    SELECT
        band_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
        SUM(band_point_count) OVER () AS point_count,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN SUM(bad_costs) OVER () > 0 THEN 'bad cost'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS fault
    FROM band_counts
),
-- The counts inside each band.
running_counts AS (
    SELECT
        *,
        SUM(positives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS positives_inside,
        SUM(negatives) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS negatives_inside,
        SUM(rows_read) OVER (PARTITION BY band ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS rows_inside
    FROM score_counts
),
-- True and false positives when each score in turn is the threshold.
cumulative AS (
    SELECT /*+ BROADCAST(band_ends) */
        running_counts.*,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN RAISE_ERROR('The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN tp
            ELSE LEAST(tp, tp_before + positives_inside)
        END AS tp,
        CASE
            WHEN band_ends.rows_read IS NULL
                OR (running_counts.score IS NOT DISTINCT FROM band_ends.score)
                    <> (rows_inside = band_ends.rows_read)
                THEN RAISE_ERROR('The source gave other rows when it was read again. Store them in a table first')
            WHEN running_counts.score IS NOT DISTINCT FROM band_ends.score THEN fp
            ELSE LEAST(fp, fp_before + negatives_inside)
        END AS fp,
        total_positives,
        total_negatives,
        point_count,
        fault
    FROM running_counts
    LEFT JOIN (
        SELECT
            *,
            COALESCE(LAG(tp) OVER (ORDER BY score DESC), 0) AS tp_before,
            COALESCE(LAG(fp) OVER (ORDER BY score DESC), 0) AS fp_before
        FROM band_ends
    ) band_ends
        ON band_ends.band IS NOT DISTINCT FROM running_counts.band
),
-- The curve in 999 stretches. A short curve, and a score that leaps a stretch, stay whole.
stretches AS (
    SELECT
        cumulative.*,
        CASE WHEN point_count <= 999
            OR COALESCE(positives / NULLIF(total_positives, 0), 0) + COALESCE(negatives / NULLIF(total_negatives, 0), 0)
                > 4e0 / 999 THEN score END AS whole_score,
        LEAST(999, GREATEST(1, CEIL(
            (COALESCE(tp / NULLIF(total_positives, 0), 0) + COALESCE(fp / NULLIF(total_negatives, 0), 0)) * 999 / 2
        ))) AS stretch
    FROM cumulative
    WHERE fault IS NULL AND positives + negatives > 0
),
-- The last point of each stretch.
curve_points AS (
    SELECT
        MIN(score) AS score,
        SUM(fn_costs) AS fn_costs,
        MAX(tp) AS tp,
        MAX(fp) AS fp,
        MAX(total_positives) AS total_positives,
        MAX(total_negatives) AS total_negatives,
        ROW_NUMBER() OVER (ORDER BY MIN(score) DESC) AS point
    FROM stretches
    GROUP BY stretch, whole_score
),
-- What the false alarms cost so far, what the positives caught would have, and all of them.
running_costs AS (
    SELECT
        curve_points.*,
        CAST('1.0' AS DOUBLE) * fp AS alarm_cost,
        SUM(fn_costs) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS caught_cost,
        SUM(fn_costs) OVER (
            ORDER BY score DESC ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
        ) AS cost_of_none
    FROM curve_points
),
-- The cost of the false alarms and the misses.
costs AS (
    SELECT
        running_costs.*,
        alarm_cost + GREATEST(0, cost_of_none - caught_cost) AS cost
    FROM running_costs
),
-- The curve, and once for each group its origin, where nothing is flagged.
all_points AS (
    SELECT
        total_positives, total_negatives,
        CASE WHEN is_origin = 0 THEN score END AS threshold,
        CASE WHEN is_origin = 0 THEN cost ELSE cost_of_none END AS cost,
        cost_of_none,
        tp * (1 - is_origin) AS tp,
        fp * (1 - is_origin) AS fp
    FROM costs
    JOIN (SELECT 0 AS is_origin UNION ALL SELECT 1) sides ON is_origin = 0 OR point = 1
)
-- The saving is against flagging nobody.
SELECT
    threshold,
    tp,
    fp,
    total_positives - tp AS fn,
    total_negatives - fp AS tn,
    cost,
    cost_of_none - cost AS saving
FROM all_points
ORDER BY threshold DESC NULLS FIRST

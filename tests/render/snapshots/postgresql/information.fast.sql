-- Plan: bands of scores are counted, and only those that matter are sorted.
-- Limits: none. Over 100 groups, or few distinct scores, suit the portable plan.
WITH
-- The only step that names the source.
source_rows AS (
    SELECT
        scores.q AS feature_1,
        scores.guess AS feature_2,
        scores.y AS label
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        NULLIF(CAST(feature_1 AS DOUBLE PRECISION), 'NaN') AS feature_1,
        CASE WHEN CAST(feature_2 AS TEXT) <> 'NaN'
            THEN REGEXP_REPLACE(CAST(feature_2 AS TEXT), '[.]0+$', '')
        END AS feature_2,
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS TEXT) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS TEXT) <> 'NaN' THEN 2
        END AS label
    FROM source_rows
),
-- Each row once for each feature.
feature_rows AS (
    SELECT
        label,
        UNNEST(ARRAY[feature_1, NULL::FLOAT8]) AS feature_value,
        UNNEST(ARRAY[CAST(NULL AS TEXT), feature_2]) AS category,
        UNNEST(ARRAY[1, 2]) AS feature_number
    FROM cases
),
-- A feature's value takes the place of the score, for its quantiles.
feature_values AS (
    SELECT
        feature_number,
        category,
        label,
        CASE WHEN feature_value IS NULL THEN 0 ELSE 1 END AS is_number,
        CAST(COALESCE(feature_value, 0) AS DOUBLE PRECISION) AS score
    FROM feature_rows
),
-- Each row with its band: the score rounded to 9 bits.
banded_rows AS MATERIALIZED (
    SELECT
        feature_values.*,
        CASE
            WHEN ABS(score) >= '9.7453140114e+288'::FLOAT8 THEN score
            ELSE score * '17592186044417'::FLOAT8
                - (score * '17592186044417'::FLOAT8 - score)
        END AS band
    FROM feature_values
    OFFSET '0' -- keeps the planner from merging this step into the next
),
-- The first pass: what each band holds.
band_counts AS MATERIALIZED (
    SELECT
        feature_number,
        category,
        is_number,
        band,
        MIN(CASE WHEN label IS NOT NULL THEN score END) AS score,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS band_high,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM banded_rows
    GROUP BY feature_number, category, is_number, band
),
-- True and false positives when each score in turn is the threshold.
band_curve AS (
    SELECT
        band_counts.*,
        SUM(positives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS tp,
        SUM(negatives) OVER (
            PARTITION BY feature_number, category, is_number ORDER BY score DESC ROWS UNBOUNDED PRECEDING
        ) AS fp,
        SUM(positives) OVER (PARTITION BY feature_number, category, is_number) AS total_positives,
        SUM(negatives) OVER (PARTITION BY feature_number, category, is_number) AS total_negatives
    FROM band_counts
),
-- The bands whose single scores matter. The margins are far wider than any rounding.
open_bands AS MATERIALIZED (
    SELECT DISTINCT band
    FROM (
        SELECT
            *,
            (tp + fp - positives - negatives) / NULLIF(total_positives + total_negatives, 0) - 1e-8 AS start_depth,
            (tp + fp) / NULLIF(total_positives + total_negatives, 0) + 1e-8 AS end_depth
        FROM band_curve
    ) placed
    WHERE score < band_high
        AND (LEAST(10, 1 + FLOOR((1 - start_depth) * 10 + 1e-9))
        <> LEAST(10, 1 + FLOOR((1 - end_depth) * 10 + 1e-9)))
),
-- One row for each other band. A second pass counts each score of the open ones, if any.
band_and_score_counts AS (
    SELECT feature_number, category, is_number, score, positives, negatives, highest, n, row_count, min_other_label, max_other_label
    FROM band_counts
    WHERE NOT COALESCE((ARRAY(SELECT band FROM open_bands ORDER BY 1))[
        WIDTH_BUCKET(band, ARRAY(SELECT band FROM open_bands ORDER BY 1))
    ] = band, FALSE)
    UNION ALL
    SELECT
        feature_number,
        category,
        is_number,
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negatives,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS highest,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM banded_rows
    WHERE EXISTS (SELECT 1 FROM open_bands)
        AND COALESCE((ARRAY(SELECT band FROM open_bands ORDER BY 1))[
            WIDTH_BUCKET(band, ARRAY(SELECT band FROM open_bands ORDER BY 1))
        ] = band, FALSE)
    GROUP BY feature_number, category, is_number, score
),
-- True and false positives when each score in turn is the threshold. The fault is NULL on sound input.
cumulative AS MATERIALIZED (
    SELECT
        band_and_score_counts.*,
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
    FROM band_and_score_counts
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
            WHEN next_lowest IS NULL OR lowest < highest OR lowest > '1e+308'::FLOAT8
                OR next_lowest = next_highest AND next_weight > (positives + negatives) * (1 - 1e-9)
                THEN next_lowest
            ELSE CASE
                WHEN lowest < '-1.7976931348623157e+308'::FLOAT8 THEN '-1.7976931348623157e+308'::FLOAT8
                WHEN ABS(lowest) < '1e-300'::FLOAT8 THEN lowest + '5e-324'::FLOAT8
                ELSE lowest + ABS(lowest) * '1.1102230246251568e-16'::FLOAT8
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
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < '1e+308'::FLOAT8
            THEN lowest
            ELSE low
        END AS low,
        CASE WHEN is_number = 1 AND low IS NULL AND high IS NULL AND lowest < '1e+308'::FLOAT8
            THEN CASE
                WHEN lowest < '-1.7976931348623157e+308'::FLOAT8 THEN '-1.7976931348623157e+308'::FLOAT8
                WHEN ABS(lowest) < '1e-300'::FLOAT8 THEN lowest + '5e-324'::FLOAT8
                ELSE lowest + ABS(lowest) * '1.1102230246251568e-16'::FLOAT8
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
    END AS TEXT) AS feature,
    CAST(SUM(n) AS BIGINT) AS n,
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

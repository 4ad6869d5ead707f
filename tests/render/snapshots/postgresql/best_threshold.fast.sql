-- Plan: bands of scores are counted, and only those that matter are sorted.
-- Limits: none. Over 100 groups, or few distinct scores, suit the portable plan.
WITH
-- The only step that reads the source.
source_rows AS (
    SELECT
        scores.y AS label,
        scores.p AS score
    FROM scores
),
-- A label of 1 is positive. NaN counts as missing.
cases AS (
    SELECT
        CASE
            WHEN label = '1' THEN 1
            WHEN label = '0' THEN 0
            WHEN CAST(label AS TEXT) ~ '^-1([.]0+)?$' THEN -1
            WHEN CAST(label AS TEXT) <> 'NaN' THEN 2
        END AS label,
        NULLIF(CAST(score AS DOUBLE PRECISION), 'NaN') AS score
    FROM source_rows
),
-- Each row with its band: the score rounded to 9 bits.
banded_rows AS MATERIALIZED (
    SELECT
        cases.*,
        CASE
            WHEN ABS(score) >= '9.7453140114e+288'::FLOAT8 THEN score
            ELSE score * '17592186044417'::FLOAT8
                - (score * '17592186044417'::FLOAT8 - score)
        END AS band
    FROM cases
    OFFSET '0' -- keeps the planner from merging this step into the next
),
-- The first pass: the counts in each band of scores.
band_counts AS MATERIALIZED (
    SELECT
        band,
        MIN(CASE WHEN label IS NOT NULL THEN score END) AS score,
        MAX(CASE WHEN label IS NOT NULL THEN score END) AS band_high,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM banded_rows
    GROUP BY band
),
-- True and false positives with each score as the threshold.
band_curve AS (
    SELECT
        band_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives
    FROM band_counts
),
-- The open bands, which may hold a wanted point and so must be sorted. The margins are far wider than any rounding.
open_bands AS MATERIALIZED (
    SELECT DISTINCT band
    FROM (
        SELECT
            *,
            MAX(CASE
                WHEN positives + negatives > 0
                THEN 2 * (tp * (1 - 1e-8)) / NULLIF(2 * (tp * (1 - 1e-8)) + (fp * (1 + 1e-8)) + (total_positives - (tp * (1 - 1e-8))), 0)
            END) OVER () AS assured,
            (tp + fp - positives - negatives) / NULLIF(total_positives + total_negatives, 0) - 1e-8 AS start_depth,
            (tp + fp) / NULLIF(total_positives + total_negatives, 0) + 1e-8 AS end_depth
        FROM band_curve
    ) placed
    WHERE score < band_high
        AND (start_depth < 0 OR CASE
            WHEN positives + negatives > 0
            THEN 2 * (tp * (1 + 1e-8)) / NULLIF(2 * (tp * (1 + 1e-8)) + ((fp - negatives) * (1 - 1e-8)) + (total_positives - (tp * (1 + 1e-8))), 0)
        END >= COALESCE(assured, 0))
),
-- One row for each band that is not open. A second pass counts each score in the open bands.
band_and_score_counts AS (
    SELECT score, positives, negatives, n, row_count, min_other_label, max_other_label
    FROM band_counts
    WHERE NOT COALESCE((ARRAY(SELECT band FROM open_bands ORDER BY 1))[
        WIDTH_BUCKET(band, ARRAY(SELECT band FROM open_bands ORDER BY 1))
    ] = band, FALSE)
    UNION ALL
    SELECT
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS DOUBLE PRECISION) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS DOUBLE PRECISION) AS negatives,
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
    GROUP BY score
),
-- True and false positives with each score as the threshold. input_error is NULL when labels and weights are valid.
cumulative AS (
    SELECT
        band_and_score_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM band_and_score_counts
),
-- How well each threshold meets the goal "f1".
candidates AS (
    SELECT
        cumulative.*,
        CASE
            WHEN positives + negatives > 0
            THEN 2 * tp / NULLIF(2 * tp + fp + (total_positives - tp), 0)
        END AS merit
    FROM cumulative
    WHERE input_error IS NULL
),
-- The lowest value of the goal that still ties with the best.
judged AS (
    SELECT
        candidates.*,
        MAX(merit) OVER () - ABS(MAX(merit) OVER ()) * 1e-12 AS bar
    FROM candidates
),
-- The strictest threshold that has the best merit.
winners AS (
    SELECT
        MAX(CASE WHEN merit >= bar THEN score END) AS threshold,
        MIN(CASE WHEN merit >= bar THEN tp END) AS tp,
        MIN(CASE WHEN merit >= bar THEN fp END) AS fp,
        MAX(total_positives) AS total_positives,
        MAX(total_negatives) AS total_negatives
    FROM judged
    GROUP BY input_error
),
-- The confusion matrix, which is NULL where no threshold meets the goal.
cells AS (
    SELECT
        winners.*,
        CASE WHEN tp IS NOT NULL THEN
            total_positives - tp
        END AS fn,
        CASE WHEN tp IS NOT NULL THEN
            total_negatives - fp
        END AS tn
    FROM winners
),
-- The rates that follow from the four cells.
rates AS (
    SELECT
        cells.*,
        (tp + fn) / NULLIF(tp + fp + fn + tn, 0) AS positive_share,
        (fp + tn) / NULLIF(tp + fp + fn + tn, 0) AS negative_share,
        tp / NULLIF(tp + fp, 0) AS precision,
        tp / NULLIF(tp + fn, 0) AS recall,
        tn / NULLIF(tn + fp, 0) AS specificity,
        tn / NULLIF(tn + fn, 0) AS npv
    FROM cells
)
-- MCC and kappa are written in rates, so that large weights do not overflow.
SELECT
    threshold,
    tp,
    fp,
    fn,
    tn,
    (tp + tn) / NULLIF(tp + fp + fn + tn, 0) AS accuracy,
    (recall + specificity) / 2 AS balanced_accuracy,
    precision,
    recall,
    specificity,
    npv,
    2 * tp / NULLIF(2 * tp + fp + fn, 0) AS f1,
    SIGN(recall + specificity - 1) * SQRT(ABS((recall + specificity - 1) * (precision + npv - 1))) AS mcc,
    1 - (fp + fn) / NULLIF((tp + fp) * negative_share
        + (fn + tn) * positive_share, 0) AS kappa
FROM rates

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
            WHEN REGEXP_LIKE(CAST(label AS VARCHAR2(4000)), '^-1([.,]0+)?(E[+]0+)? *$') THEN -1
            WHEN CAST(label AS VARCHAR2(4000)) NOT IN ('Nan', 'NaN') THEN 2
        END AS label,
        NULLIF(CAST(score AS BINARY_DOUBLE), CAST('NaN' AS BINARY_DOUBLE)) AS score
    FROM source_rows
),
-- One row for each distinct score, so that ties form one point.
score_counts AS (
    SELECT
        score,
        CAST(COUNT(CASE WHEN label = 1 THEN score END) AS BINARY_DOUBLE) AS positives,
        CAST(COUNT(CASE WHEN label <> 1 THEN score END) AS BINARY_DOUBLE) AS negatives,
        COUNT(CASE WHEN label = 1 THEN score END)
            + COUNT(CASE WHEN label <> 1 THEN score END) AS n,
        COUNT(*) AS row_count,
        MIN(NULLIF(label, 1)) AS min_other_label,
        MAX(NULLIF(label, 1)) AS max_other_label
    FROM cases
    GROUP BY score
),
-- True and false positives with each score as the threshold. input_error is NULL when labels and weights are valid.
cumulative AS (
    SELECT
        score_counts.*,
        SUM(positives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS tp,
        SUM(negatives) OVER (ORDER BY score DESC ROWS UNBOUNDED PRECEDING) AS fp,
        SUM(positives) OVER () AS total_positives,
        SUM(negatives) OVER () AS total_negatives,
        CASE
            WHEN MIN(min_other_label) OVER () <> MAX(max_other_label) OVER () THEN 'unexpected label'
            WHEN MAX(max_other_label) OVER () NOT IN (0, -1) THEN 'unexpected label'
            WHEN COALESCE(SUM(n) OVER (), 0) = 0 THEN 'no usable rows'
        END AS input_error
    FROM score_counts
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

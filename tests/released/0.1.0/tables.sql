-- pg_dump of a source, and of the two tables that 448598e saved from it with job.toml.
CREATE TABLE released_counts (
    region text,
    score double precision,
    positives double precision,
    negatives double precision,
    n bigint,
    n_excluded bigint,
    positive_rows bigint,
    negative_rows bigint,
    positive_squares double precision,
    negative_squares double precision,
    score_bits bigint,
    model text,
    run_date date
);
CREATE TABLE released_results (
    region text,
    n bigint,
    n_excluded bigint,
    positives double precision,
    negatives double precision,
    prevalence double precision,
    roc_auc double precision,
    gini double precision,
    average_precision double precision,
    ks double precision,
    brier double precision,
    log_loss double precision,
    model text,
    run_date date
);
CREATE TABLE released_scores (
    y integer,
    p real,
    w double precision,
    region text
);
INSERT INTO released_counts VALUES ('north', 0.10000000149011612, 0, 0, 1, 0, 0, 0, 0, 0, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES ('north', 0.30000001192092896, 1, 0, 1, 0, 1, 0, 1, 0, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES ('north', 0.6000000238418579, 0, 3, 1, 0, 0, 1, 0, 9, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES ('north', 0.699999988079071, 1.5, 1, 2, 0, 1, 1, 2.25, 1, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES ('north', 0.8999999761581421, 2, 0, 1, 0, 1, 0, 4, 0, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES ('north', NULL, 0, 0, 0, 1, 0, 0, 0, 0, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES (NULL, 0.25, 0, 2, 1, 0, 0, 1, 0, 4, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES (NULL, 0.75, 1, 0, 1, 0, 1, 0, 1, 0, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES (NULL, 0.800000011920929, 0, 0.5, 1, 0, 0, 1, 0, 0.25, 32, 'v1', '2026-01-31');
INSERT INTO released_counts VALUES (NULL, 0.8500000238418579, 1, 0, 1, 0, 1, 0, 1, 0, 32, 'v1', '2026-01-31');
INSERT INTO released_results VALUES ('north', 6, 1, 4.5, 4, 0.5294117647058824, 0.7361111111111112, 0.4722222222222223, 0.8213507625272332, 0.5277777777777778, 0.26058824384913765, 0.6944178152195205, 'v1', '2026-01-31');
INSERT INTO released_results VALUES (NULL, 4, 0, 2, 2.5, 0.4444444444444444, 0.9, 0.8, 0.9, 0.8, 0.11777777830759699, 0.4067298010718326, 'v1', '2026-01-31');
INSERT INTO released_scores VALUES (1, 0.9, 2, 'north');
INSERT INTO released_scores VALUES (0, 0.7, 1, 'north');
INSERT INTO released_scores VALUES (1, 0.7, 1.5, 'north');
INSERT INTO released_scores VALUES (0, 0.6, 3, 'north');
INSERT INTO released_scores VALUES (1, 0.3, 1, 'north');
INSERT INTO released_scores VALUES (0, 0.1, 0, 'north');
INSERT INTO released_scores VALUES (1, NULL, 1, 'north');
INSERT INTO released_scores VALUES (1, 0.75, 1, NULL);
INSERT INTO released_scores VALUES (0, 0.25, 2, NULL);
INSERT INTO released_scores VALUES (0, 0.8, 0.5, NULL);
INSERT INTO released_scores VALUES (1, 0.85, 1, NULL);
INSERT INTO released_scores VALUES (2, 0.5, 1, NULL);

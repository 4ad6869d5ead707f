-- pg_dump of the two sources, and of the tables that 6c7652c saved from them with job.toml.
CREATE TABLE released_daily_auc (
    period date,
    model text,
    n bigint,
    n_excluded bigint,
    roc_auc double precision
);
CREATE TABLE released_daily_counts (
    period date,
    model text,
    score double precision,
    positives double precision,
    negatives double precision,
    n bigint,
    n_excluded bigint,
    positive_rows bigint,
    negative_rows bigint,
    positive_squares double precision,
    negative_squares double precision,
    score_bits bigint
);
CREATE TABLE released_daily_drift (
    period date,
    model text,
    feature text,
    n bigint,
    psi double precision,
    missing_rate double precision,
    baseline_missing_rate double precision
);
CREATE TABLE released_daily_volume (
    period date,
    model text,
    n bigint,
    n_excluded bigint,
    mean_score double precision,
    labelled_share double precision,
    team text
);
CREATE TABLE released_outcomes (
    id integer,
    y integer
);
CREATE TABLE released_predictions (
    id integer,
    model text,
    scored_at timestamp with time zone,
    p double precision,
    income double precision
);
INSERT INTO released_daily_auc VALUES ('2026-03-01', 'a', 4, 0, 0.75);
INSERT INTO released_daily_auc VALUES ('2026-03-01', 'b', 3, 0, 1);
INSERT INTO released_daily_auc VALUES ('2026-03-02', 'a', 4, 0, 0.25);
INSERT INTO released_daily_auc VALUES ('2026-03-02', 'b', 4, 0, 0.25);
INSERT INTO released_daily_auc VALUES ('2026-03-03', 'a', 0, 3, NULL);
INSERT INTO released_daily_auc VALUES ('2026-03-03', 'b', 1, 3, NULL);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'a', 0, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'a', 0.2, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'a', 0.4, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'a', 0.6, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'b', 0.1, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'b', 0.6, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-01', 'b', 0.8, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'a', 0.1, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'a', 0.3, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'a', 0.5, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'a', 0.8, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'b', 0.3, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'b', 0.5, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'b', 0.7, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-02', 'b', 0.9, 0, 1, 1, 0, 0, 1, 0, 1, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-03', 'a', NULL, 0, 0, 0, 3, 0, 0, 0, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-03', 'b', 0.2, 1, 0, 1, 0, 1, 0, 1, 0, 64);
INSERT INTO released_daily_counts VALUES ('2026-03-03', 'b', NULL, 0, 0, 0, 3, 0, 0, 0, 0, 64);
INSERT INTO released_daily_drift VALUES ('2026-03-01', 'a', 'income', 4, 0, 0, 0);
INSERT INTO released_daily_drift VALUES ('2026-03-01', 'b', 'income', 3, 0.11552453009332421, 0, 0);
INSERT INTO released_daily_drift VALUES ('2026-03-02', 'a', 'income', 4, 0, 0, 0);
INSERT INTO released_daily_drift VALUES ('2026-03-02', 'b', 'income', 4, 0, 0, 0);
INSERT INTO released_daily_drift VALUES ('2026-03-03', 'a', 'income', 3, 0.11552453009332421, 0, 0);
INSERT INTO released_daily_drift VALUES ('2026-03-03', 'b', 'income', 4, 0, 0, 0);
INSERT INTO released_daily_volume VALUES ('2026-03-01', 'a', 4, 0, 0.33999999999999997, 1, 'risk');
INSERT INTO released_daily_volume VALUES ('2026-03-01', 'b', 3, 0, 0.49333333333333335, 1, 'risk');
INSERT INTO released_daily_volume VALUES ('2026-03-02', 'a', 8, 0, 0.395, 1, 'risk');
INSERT INTO released_daily_volume VALUES ('2026-03-02', 'b', 7, 0, 0.5428571428571428, 1, 'risk');
INSERT INTO released_daily_volume VALUES ('2026-03-03', 'a', 7, 0, 0.52, 0.5714285714285714, 'risk');
INSERT INTO released_daily_volume VALUES ('2026-03-03', 'b', 8, 0, 0.52, 0.625, 'risk');
INSERT INTO released_outcomes VALUES (0, 0);
INSERT INTO released_outcomes VALUES (1, 0);
INSERT INTO released_outcomes VALUES (2, 1);
INSERT INTO released_outcomes VALUES (3, 1);
INSERT INTO released_outcomes VALUES (4, 0);
INSERT INTO released_outcomes VALUES (5, 0);
INSERT INTO released_outcomes VALUES (6, 1);
INSERT INTO released_outcomes VALUES (7, 1);
INSERT INTO released_outcomes VALUES (8, 0);
INSERT INTO released_outcomes VALUES (9, 0);
INSERT INTO released_outcomes VALUES (10, 1);
INSERT INTO released_outcomes VALUES (11, 1);
INSERT INTO released_outcomes VALUES (12, 0);
INSERT INTO released_outcomes VALUES (13, 0);
INSERT INTO released_outcomes VALUES (14, 1);
INSERT INTO released_outcomes VALUES (15, 1);
INSERT INTO released_predictions VALUES (0, 'a', '2026-03-01 09:00:00+00', 0.04, 0);
INSERT INTO released_predictions VALUES (1, 'b', '2026-03-01 12:00:00+00', 0.6, 11);
INSERT INTO released_predictions VALUES (2, 'a', '2026-03-01 15:00:00+00', 0.24, 22);
INSERT INTO released_predictions VALUES (3, 'b', '2026-03-01 18:00:00+00', 0.8, 4);
INSERT INTO released_predictions VALUES (4, 'a', '2026-03-01 21:00:00+00', 0.44, 15);
INSERT INTO released_predictions VALUES (5, 'b', '2026-03-02 00:00:00+00', 0.08, 26);
INSERT INTO released_predictions VALUES (6, 'a', '2026-03-02 03:00:00+00', 0.64, 8);
INSERT INTO released_predictions VALUES (7, 'b', '2026-03-02 06:00:00+00', 0.28, 19);
INSERT INTO released_predictions VALUES (8, 'a', '2026-03-02 09:00:00+00', 0.84, 1);
INSERT INTO released_predictions VALUES (9, 'b', '2026-03-02 12:00:00+00', 0.48, 12);
INSERT INTO released_predictions VALUES (10, 'a', '2026-03-02 15:00:00+00', 0.12, 23);
INSERT INTO released_predictions VALUES (11, 'b', '2026-03-02 18:00:00+00', 0.68, 5);
INSERT INTO released_predictions VALUES (12, 'a', '2026-03-02 21:00:00+00', 0.32, 16);
INSERT INTO released_predictions VALUES (13, 'b', '2026-03-03 00:00:00+00', 0.88, 27);
INSERT INTO released_predictions VALUES (14, 'a', '2026-03-03 03:00:00+00', 0.52, 9);
INSERT INTO released_predictions VALUES (15, 'b', '2026-03-03 06:00:00+00', 0.16, 20);
INSERT INTO released_predictions VALUES (16, 'a', '2026-03-03 09:00:00+00', 0.72, 2);
INSERT INTO released_predictions VALUES (17, 'b', '2026-03-03 12:00:00+00', 0.36, 13);
INSERT INTO released_predictions VALUES (18, 'a', '2026-03-03 15:00:00+00', 0.92, 24);
INSERT INTO released_predictions VALUES (19, 'b', '2026-03-03 18:00:00+00', 0.56, 6);
INSERT INTO released_predictions VALUES (20, 'a', '2026-03-03 21:00:00+00', 0.2, 17);
INSERT INTO released_predictions VALUES (21, 'b', '2026-03-04 00:00:00+00', 0.76, 28);

-- pg_dump of the findings that 0.3.0 saved with job.toml, from the sources in 0.2.0/tables.sql.
CREATE TABLE released_findings (
    model text,
    "check" text,
    feature text,
    status text,
    since date,
    value double precision,
    expected double precision,
    message text,
    as_of date
);
INSERT INTO released_findings VALUES ('a', 'volume', NULL, 'waiting', NULL, NULL, NULL, 'model=a: It needs more than 14 days of rows to show what is usual.', '2026-03-03');
INSERT INTO released_findings VALUES ('a', 'missing', NULL, 'waiting', NULL, NULL, NULL, 'model=a: There are too few rows to judge the missing values.', '2026-03-03');
INSERT INTO released_findings VALUES ('a', 'ranking', NULL, 'waiting', NULL, NULL, NULL, 'model=a: With 4 labelled cases of one class, AUC says little.', '2026-03-03');
INSERT INTO released_findings VALUES ('a', 'calibration', NULL, 'waiting', NULL, NULL, NULL, 'model=a: Too few rows have their final labels to judge the probabilities.', '2026-03-03');
INSERT INTO released_findings VALUES ('a', 'score_shift', NULL, 'waiting', NULL, NULL, NULL, 'model=a: There are too few rows to measure a shift.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'volume', NULL, 'waiting', NULL, NULL, NULL, 'model=b: It needs more than 14 days of rows to show what is usual.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'missing', NULL, 'waiting', NULL, NULL, NULL, 'model=b: There are too few rows to judge the missing values.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'ranking', NULL, 'waiting', NULL, NULL, NULL, 'model=b: With 3 labelled cases of one class, AUC says little.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'calibration', NULL, 'waiting', NULL, NULL, NULL, 'model=b: Too few rows have their final labels to judge the probabilities.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'score_shift', NULL, 'waiting', NULL, NULL, NULL, 'model=b: There are too few rows to measure a shift.', '2026-03-03');
INSERT INTO released_findings VALUES ('a', 'freshness', NULL, 'ok', NULL, 0, 0, 'model=a: The latest rows are from 2026-03-03.', '2026-03-03');
INSERT INTO released_findings VALUES ('a', 'labels', NULL, 'ok', NULL, 1, 30, 'model=a: 100% of older rows have a label.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'freshness', NULL, 'ok', NULL, 0, 0, 'model=b: The latest rows are from 2026-03-03.', '2026-03-03');
INSERT INTO released_findings VALUES ('b', 'labels', NULL, 'ok', NULL, 0, 30, 'model=b: 100% of older rows have a label.', '2026-03-03');

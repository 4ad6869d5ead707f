-- The faults of the latest night, and for how many nights of the last 14 each has stood.
SELECT now.model, now."check", now.feature, now.status, now.since, COUNT(*) AS nights
FROM daily_findings now
JOIN daily_findings past
    ON past.model = now.model AND past."check" = now."check"
    AND past.feature IS NOT DISTINCT FROM now.feature
    AND past.as_of > now.as_of - 14 AND past.status IN ('fail', 'warn')
WHERE now.as_of = (SELECT MAX(as_of) FROM daily_findings) AND now.status IN ('fail', 'warn')
GROUP BY now.model, now."check", now.feature, now.status, now.since
ORDER BY now.status, now.model, now."check", now.feature

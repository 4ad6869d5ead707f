name: churn_quality
profile: churn_quality
models:
  churn_quality:
    +materialized: table

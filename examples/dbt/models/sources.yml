sources:
  - name: ml
    schema: public
    tables:
      - name: churn_scores

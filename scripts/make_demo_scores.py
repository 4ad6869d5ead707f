"""Writes the scores that `scoresql demo` evaluates.

Data: Breast Cancer Wisconsin (Diagnostic), by W. Wolberg, O. Mangasarian, N. Street and W. Street,
UCI Machine Learning Repository, doi:10.24432/C5DW2B, CC BY 4.0, as bundled with scikit-learn.
"""

from pathlib import Path

from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

# With all 30 measurements the model is nearly perfect, and its curves show little.
FEATURES = ["mean texture", "mean smoothness", "mean compactness", "mean symmetry"]

tumours = load_breast_cancer(as_frame=True)
rows = (tumours.target == 0).astype(int).to_frame("malignant")
rows["p_malignant"] = cross_val_predict(
    make_pipeline(StandardScaler(), LogisticRegression()),
    tumours.data[FEATURES],
    rows["malignant"],
    cv=StratifiedKFold(5, shuffle=True, random_state=0),
    method="predict_proba",
)[:, 1].round(6)
rows["size"] = (tumours.data["mean radius"] >= 14).map({True: "large", False: "small"})
rows.to_csv(Path(__file__).parents[1] / "src/scoresql/data/demo.csv", index=False)

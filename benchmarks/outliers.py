"""What the detector finds: python benchmarks/outliers.py TSV...

A table has the columns ``sequence`` (symbols with spaces between), ``label`` ("normal" or
another) and ``split``. The rows of the split "reference" are learnt, and the rest scored.
"""

import sys

import inputs
from sklearn.metrics import roc_auc_score

from sklearn_markov import MarkovOutlierDetector

for path in sys.argv[1:]:
    table = inputs.read_table(path)
    X, is_new = table["sequence"].str.split(), table["split"] != "reference"
    pvalues = MarkovOutlierDetector().fit(X[~is_new]).pvalues(X[is_new])
    is_odd = (table["label"][is_new] != "normal").to_numpy()
    print(f"{path}: AUC {roc_auc_score(is_odd, -pvalues):.3f}")
    for level in (0.005, 0.05):
        found, false = ((pvalues[rows] <= level).mean() for rows in (is_odd, ~is_odd))
        print(f"  p <= {level}: {found:.2%} found, {false:.2%} false alarms")

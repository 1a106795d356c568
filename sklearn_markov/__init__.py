"""scikit-learn estimators for symbolic sequences."""

"""
AIC against BIC on 240 trees of Portuguese rhythm
=================================================

The second study of da Matta (see :doc:`plot_aic_bic_renewal`) simulates from 240
five-symbol trees and asks which criterion recovers them. Its texts and true trees
are not published, so we chose as follows.

- A true tree is fitted to each of the 80 rhythm-coded texts, unsmoothed, at the
  default cutoff of the R package that da Matta used.
- Each gives three samples as long as its text.
- The distance between two trees is the number of nodes that only one of them has.
"""

from collections import Counter

from scipy.stats import chi2

from sklearn_markov import VLMC
from sklearn_markov.datasets import fetch_portuguese_rhythm

SITUATIONS = {
    "A": ("AIC finds the true tree", 124),
    "B": ("BIC finds the true tree", 92),
    "C": ("both do", 89),
    "D": ("both find the same wrong tree", 68),
    "E": ("both are wrong, AIC is closer", 30),
    "F": ("both are wrong, BIC is closer", 15),
    "-": ("both are wrong, equally far", 0),
}


def nodes(model):
    return {context[i:] for context in model.contexts_ for i in range(len(context) + 1)}


def situations(true, aic, bic):
    if true in (aic, bic):
        return "A" * (aic == true) + "B" * (bic == true) + "C" * (aic == bic)
    if aic == bic:
        return "D"
    lead = len(bic ^ true) - len(aic ^ true)
    return "E" if lead > 0 else "F" if lead < 0 else "-"


tally = Counter()
for seed, text in enumerate(fetch_portuguese_rhythm().data):
    truth = VLMC(chi2.ppf(0.95, df=4) / 2, smoothing=0, alphabet="01234").fit([text])
    for x in truth.sample(3, len(text), random_state=seed):
        found = (nodes(VLMC(name, alphabet="01234").fit([x])) for name in ("aic", "bic"))
        tally.update(situations(nodes(truth), *found))

print(f"{'':34}{'ours':>6}{'paper':>6}")
for letter, (meaning, published) in SITUATIONS.items():
    print(f"{letter} {meaning:32}{tally[letter]:6}{published:6}")

# %%
# The counts depend on the true trees, so they need not match da Matta's. Trees
# fitted at this cutoff have weak branches, which BIC prunes and AIC often keeps.

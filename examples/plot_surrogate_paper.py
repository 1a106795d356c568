"""
Power and size of the order tests
=================================

Figure 1 and Tables 1 to 4 of van der Heyden et al. (1997), from 1,000 random binary
chains a cell. Table 1 differs: their chi-square test never rejects a true
null, and this one does so near the stated 5%, which gives it far more power.
"""

# %%
import matplotlib.pyplot as plt
import numpy as np
from joblib import Parallel, delayed

from sklearn_markov.datasets import make_markov_chain
from sklearn_markov.stats import conditional_entropy, order_test

# Power, then size, in percent, for null orders 0 to 5.
PUBLISHED = {
    "chi2": [[53, 56, 43, 14, 0, 0], [0] * 6],
    "typical": [[49, 53, 55, 47, 30, 9], [0] * 6],
    "constrained-prob": [[76, 85, 90, 92, 90, 86], [6, 5, 4, 6, 5, 5]],
    "constrained-real": [[75, 84, 91, 92, 92, 87], [4, 5, 5, 6, 6, 5]],
}
rng = np.random.default_rng(0)
chains = [
    np.vstack(
        [
            make_markov_chain(order=order, burn_in=4096, random_state=rng)
            for _ in range(1000)
        ]
    )
    for order in range(7)
]

# %%
# Figure 1: the entropy keeps falling beyond the true order.
_, axes = plt.subplots(1, 2, sharey=True, figsize=(8, 3), layout="constrained")
for ax, order in zip(axes, (2, 5), strict=True):
    h = [conditional_entropy(x, range(9), circular=True) for x in chains[order]]
    ax.errorbar(range(9), np.mean(h, axis=0), np.std(h, axis=0), marker="o")
    ax.set(title=f"Order {order}", xlabel="m", ylabel="h(m), nats")
plt.show()


# %%
# Tables 1 to 4: power is measured on chains one order above the null.
def rejected(X, order, strategy, seed):
    options = {"strategy": strategy, "n_surrogates": 19, "circular": True}
    rng = np.random.default_rng(seed)
    return np.mean(
        [order_test(x, order, random_state=rng, **options).pvalue <= 0.05 for x in X]
    )


cells = [(s, m, m + extra) for s in PUBLISHED for extra in (1, 0) for m in range(6)]
rates = Parallel(n_jobs=2)(
    delayed(rejected)(chains[true], null, strategy, seed)
    for seed, (strategy, null, true) in enumerate(cells)
)
for strategy, table in zip(PUBLISHED, np.reshape(rates, (4, 2, 6)), strict=True):
    print(f"{strategy}, null orders 0 to 5: ours (published)")
    for name, *rows in zip(("power", "size"), table, PUBLISHED[strategy], strict=True):
        print(
            f"  {name:6}", *(f"{a:.3f} ({b / 100:.2f})" for a, b in zip(*rows, strict=True))
        )

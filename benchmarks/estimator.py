"""BlockClustering: the k that a grid search chooses, and its time beside `blockfit.fit`."""

import time
from collections import Counter
from functools import partial

from sklearn.model_selection import GridSearchCV, KFold

import blockfit
from blockfit.estimator import BlockClustering
from blockfit.experiments import planted


def chosen(votes, most):
    search = GridSearchCV(
        BlockClustering(method="search", effort=0.02, random_state=1),
        {"n_clusters": [(k, k) for k in range(1, most + 1)]},
        cv=KFold(3, shuffle=True, random_state=0),
        refit=False,
    )
    return search.fit(votes).best_params_["n_clusters"][0]


def milliseconds(task):
    times = []
    for _ in range(5):
        started = time.process_time()
        task()
        times.append(time.process_time() - started)
    return 1000 * min(times)


for noise in (0.1, 0.25, 0.5):
    arrays = (planted((90, 60), (3, 3), noise=noise, seed=seed).network for seed in range(10))
    print(f"noise {noise}: k chosen", dict(Counter(chosen(x.dense(), 7) for x in arrays)))
senate = blockfit.read("example:senate").to_frame()
print("Senate: k chosen", chosen(senate, 10))

for method in ("search", "auto"):
    model = BlockClustering((3, 4), method=method, random_state=1)
    plain = partial(blockfit.fit, senate, blockfit.Blockmodel((3, 4)), method, seed=1, jobs=1)
    ours, theirs = milliseconds(partial(model.fit, senate)), milliseconds(plain)
    print(f"{method}: {ours:.1f} ms of CPU against {theirs:.1f}, ratio {ours / theirs:.2f}")
for task in (model.predict, model.score):
    print(f"{task.__name__}: {milliseconds(partial(task, senate)):.1f} ms")

"""The statistics of validation, beside those of other libraries."""

from sklearn.metrics import roc_auc_score
from sksurv.metrics import concordance_index_censored

import rulegen
from rulegen.statistics import Cohort, concordance
from tests.benchmarks.harness import Timing, best_seconds
from tests.evaluation.cardiac import RULES, TIMED_RULES, patients


def measure(folder):
    cases = patients(1_000_000)
    for name, rules in ("a point score", RULES), ("a score with follow-up", TIMED_RULES):
        rulebase = rulegen.loads(rules)
        yield Timing(
            f"evaluate(), {name}, 1,000,000 rows", best_seconds(lambda each=rulebase: rulegen.evaluate(each, cases))
        )
    age, died = cases["age"].to_numpy(), (cases["status"] == "dead").to_numpy()
    own = best_seconds(lambda: concordance(age, Cohort(died)))
    peer = best_seconds(lambda: roc_auc_score(died, age))
    yield Timing("AUC with its interval, 1,000,000 rows", own, "scikit-learn, without one", peer)
    few = Cohort(died, cases["days"].to_numpy())[:20_000]
    own = best_seconds(lambda: concordance(age[:20_000], few))
    peer = best_seconds(lambda: concordance_index_censored(few.event, few.time, age[:20_000]), repeats=1)
    yield Timing("Harrell's C with its interval, 20,000 rows", own, "scikit-survival, without one", peer)

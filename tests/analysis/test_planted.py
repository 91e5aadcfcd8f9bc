import pytest

from experiments.explainers.planted import PLANTED, UNUSED, planted_aucs, planted_study
from experiments.explainers.recovery import auc


@pytest.fixture(scope="module", params=[1, 2], ids=["edge", "path"])
def study(request):
    return planted_study(length=request.param)


def test_probes_rank_the_planted_label_first(study):
    table = study.probe(in_depth=False)["edges"].query("metric == 'f1'").set_index("label")
    planted = table.loc[PLANTED]
    assert planted["baseline"] > 95 and planted["beyond_control_high"] < 0
    assert table["change"].idxmin() == PLANTED
    assert (table.loc[list(UNUSED), "change"].abs() < abs(planted["change"]) / 10).all()


def test_explainers_recover_the_planted_edges(study):
    means = planted_aucs(study).mean()
    # With its published settings, GNNExplainer falls well short: see docs/analysis.md.
    assert (means[["deletion", "gnnexplainer_tuned", "integrated_gradients"]] > 0.95).all()
    assert 0.25 < means["random"] < 0.75


def test_auc_counts_a_tie_as_half():
    assert auc([3, 1, 2, 1], [True, True, False, False]) == 2.5 / 4

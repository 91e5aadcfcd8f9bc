"""Training curves, and the scales of charts."""

import numpy as np
import pandas as pd
import pytest

from dqg.report.page import curves
from dqg.report.page.charts import Axis, HeatMap, Shade
from dqg.report.page.results import Results


def charts_of(folder, steps, epochs=1):
    """Of a run that logged every step, with a loss that is the step's number."""
    step = np.arange(steps)
    logged = {"train/loss_step": step, "train/grad_norm": np.where(step == 1, np.inf, 1.0)}
    logged |= {"lr-Adam/encoder": 1e-5, "lr-Adam/rest": 1e-3}
    rows = pd.DataFrame({"step": step, "epoch": step * epochs // steps} | logged)
    ends = rows.groupby("epoch", as_index=False)["step"].max().assign(**{"val/loss": 2.0})
    pd.concat([rows, ends]).sort_values("step").to_csv(folder / "metrics.csv", index=False)
    (grid,) = curves.section(Results(folder)).blocks
    return {chart.title: chart for chart in grid.blocks}


def test_a_run_of_one_epoch_has_curves_by_step(tmp_path):
    charts = charts_of(tmp_path, steps=20)
    (loss,) = charts["Training loss"].lines
    assert loss.x == loss.y == list(range(20))
    assert charts["Gradient norm"].lines[0].y == [1] * 19
    assert [line.name for line in charts["Learning rate"].lines] == ["Adam/encoder", "Adam/rest"]
    assert (charts["Loss"].x_name, charts["Loss"].lines[0].x) == ("epoch", [1])


def test_a_long_runs_curves_are_thinned_to_means_and_ranges(tmp_path):
    chart = charts_of(tmp_path, steps=15_000, epochs=3)["Training loss"]
    (loss,) = chart.lines
    assert len(loss.points) == 150
    assert loss.points[-1] == (14_999, 14_949.5, 14_900, 14_999)
    assert "mean of several" in chart.note


def test_a_small_constant_gets_an_axis_of_its_own_size():
    axis = Axis([2.5e-4] * 3)
    assert 0 < axis.low < 2.5e-4 < axis.high < 5e-4


@pytest.mark.parametrize("cells", [3, 40])
def test_an_outlier_leaves_a_heat_maps_other_cells_their_colour(cells):
    shades = [Shade("", value, "") for value in [-500, *np.linspace(1, 2, cells - 1), *[0] * 100]]
    heat = HeatMap("", [str(n) for n in range(len(shades))], {"row": shades}, "")
    assert [heat.depth(shades[n]) for n in (0, cells - 1, -1)] == [1, 1, 0]
    assert heat.depth(shades[1]) == pytest.approx(0.5, abs=0.03)

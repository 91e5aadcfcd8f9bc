import shutil
from pathlib import Path

import yaml

from dqg.config.settings import Settings
from dqg.report.page.groups import group_runs
from dqg.report.page.results import Results

STORED = Path(__file__).parents[1] / "runs" / "stored" / "format-2" / "finished"


def test_a_seed_from_before_a_setting_existed_joins_later_seeds(tmp_path):
    later = shutil.copytree(STORED, tmp_path / "later")
    config = yaml.safe_load((STORED / "config.yaml").read_text())
    today = Settings.check(config | {"seed": 1}).model_dump(mode="json")
    assert today.keys() > config.keys()
    (later / "config.yaml").write_text(yaml.safe_dump(today))
    (group,) = group_runs([Results(STORED), Results(later)])
    assert group.seeds == [0, 1]

"""The nodes' gold labels for content selection, under either value of the `labels` setting."""

import pyarrow as pa

from dqg.config.graph_model import LabelSetting

LABEL_FIELDS: dict[LabelSetting, str] = {"question": "relevant", "released": "relevant_released"}


def gold_labels(rows: pa.RecordBatch | pa.Table, labels: LabelSetting) -> list[list[bool]]:
    """For each example, whether each of its nodes is relevant."""
    field = LABEL_FIELDS[labels]
    return [nodes.values.field(field).to_pylist() for nodes in rows["nodes"]]

"""GNNExplainer (Ying et al., 2019; Goh et al., 2021, Eq. 1), for many targets at once.

The loss is a sum over targets, each averaged by itself, and Adam treats each number alone.
So a batch gives the masks that separate runs would.
"""

import torch
from torch import Tensor

from dqg.analysis.explainers.base import Attribution, Explainer
from dqg.analysis.hashed_random import as_normal, uniform
from dqg.analysis.targets import Targets
from dqg.config.analysis import GNNExplainerSettings
from dqg.data.graph_batch import FEATURES


class GNNExplainer(GNNExplainerSettings, Explainer):
    gives_masks = uses_seed = True

    def explain(self, targets: Targets, seed: int) -> Attribution:
        links, features = (logits.requires_grad_() for logits in self.start(targets, seed))
        share = 1 / targets.total(targets.ones())[targets.owner]
        optimizer = torch.optim.Adam([links, features], self.lr)
        for step in range(self.steps):
            link_mask, feature_mask = links.sigmoid(), features.sigmoid()
            loss = -targets.log_probability(link_mask, feature_mask).sum()
            if step:  # As in torch-geometric, the first step goes without penalties.
                loss += self.edge_size * link_mask.sum()
                loss += self.edge_entropy * (share * _entropy(link_mask)).sum()
                loss += self.feature_size * feature_mask.mean(1).sum()
                loss += self.feature_entropy * _entropy(feature_mask).mean(1).sum()
            links.grad, features.grad = torch.autograd.grad(loss, [links, features])
            optimizer.step()
        return Attribution(links.detach().sigmoid(), features.detach().sigmoid())

    def start(self, targets: Targets, seed: int) -> tuple[Tensor, Tensor]:
        """The masks' first logits, [P] and [T, 3], as widely spread as torch-geometric's."""
        nodes = targets.graphs.ptr.diff()[targets.example[targets.owner]]
        links = as_normal(targets.chance(seed, 1)) * (2 / nodes).sqrt()
        columns = torch.arange(len(FEATURES), device=links.device)
        draws = uniform(seed, targets.seeds[:, None], targets.node[:, None], columns)
        return links, 0.1 * as_normal(draws)


def _entropy(mask: Tensor) -> Tensor:
    return -mask * (mask + 1e-15).log() - (1 - mask) * (1 - mask + 1e-15).log()

import pytest
import torch


@pytest.fixture(scope="session")
def make_sensitive(make_model):
    """Untrained, with weights large enough for the graph to change the question."""

    @torch.no_grad()
    def make(*overrides):
        short = [] if "task=selection" in overrides else ["search.max_length=6"]
        model = make_model(*short, *overrides)
        for name, weight in model.network.named_parameters():
            weight *= 1 if "embedding" in name else 3
        return model

    return make

"""The decoder's loop and its written-out backward pass, against autograd on the equations."""

import pytest
import torch
from torch.testing import assert_close

from dqg.model.gru.recurrence import Recurrence
from dqg.model.gru.unrolled import unrolled

EXAMPLES, WORDS, EMBEDDING, MEMORY, SIZE, ATTENTION = 3, 6, 4, 7, 5, 8


def plain_loop(layers, words, cues, hidden, memory, mask):
    from_input = torch.cat([layers.from_word.weight, layers.from_context.weight], dim=1)
    weights = from_input, layers.from_hidden.weight, layers.from_word.bias, layers.from_hidden.bias
    context, attended, steps = torch.zeros_like(memory[:, 0]), torch.zeros(mask.shape), []
    for step in range(words.size(1)):
        hidden = torch.gru_cell(torch.cat([words[:, step], context], dim=1), hidden, *weights)
        query, trust = layers.query(hidden)[:, None].tensor_split([ATTENTION], dim=2)
        coverage = attended[..., None] / max(step, 1)
        energy = (layers.key(memory) + query + layers.coverage * coverage).tanh()
        scores = layers.score(energy)[..., 0] + (trust * cues[:, step]).sum(2)
        attention = scores.masked_fill(~mask, -torch.inf).softmax(1)
        context, attended = (attention[..., None] * memory).sum(1), attended + attention
        steps.append((hidden, context, attention))
    return [torch.stack(parts, dim=1) for parts in zip(*steps, strict=True)]


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(("steps", "kinds_of_cue"), [(1, 3), (5, 3), (5, 0)])
def test_outputs_and_gradients_are_those_of_the_equations(steps, kinds_of_cue, frozen):
    torch.manual_seed(0)
    layers = Recurrence(EMBEDDING, MEMORY, SIZE, ATTENTION, kinds_of_cue).double()
    layers.requires_grad_(not frozen)
    words, first, memory = inputs = [
        torch.randn(EXAMPLES, *shape, dtype=torch.double, requires_grad=True)
        for shape in ((steps, EMBEDDING), (SIZE,), (WORDS, MEMORY))
    ]
    cues = torch.randint(2, (EXAMPLES, steps, WORDS, kinds_of_cue)).double()
    mask = torch.arange(WORDS) < torch.tensor([[WORDS], [1], [4]])

    actual = unrolled(layers.from_word(words), cues, first, *layers.prepare(memory, mask))
    expected = plain_loop(layers, words, cues, first, memory, mask)
    assert_close(list(actual), expected)
    given = inputs if frozen else [*inputs, *layers.parameters()]
    slopes = [torch.randn_like(part) for part in expected]
    gradients = torch.autograd.grad(expected, given, slopes)
    for _ in range(2):  # A backward pass must leave what it was saved intact.
        assert_close(torch.autograd.grad(actual, given, slopes, retain_graph=True), gradients)

"""Replaying a method's forward and backward passes on a GPU, as CUDA graphs.

A decoder's loop is thousands of tiny operations, and Python takes longer to start each than the
GPU takes to run it. A CUDA graph records them once, from the ordinary code and autograd's own
backward pass, and then starts them all in one call.
"""

import gc
import logging
import weakref
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.utils.stateless import _reparametrize_module as with_weights
from torch.utils._pytree import tree_flatten, tree_unflatten

from dqg.model.kernels.modules import Kernel

log = logging.getLogger(__name__)

MAX_RECORDINGS = 64


class Replay(Kernel):
    def applies_to(self, input: Tensor) -> bool:
        return self.enabled and input.is_cuda and self.training and torch.is_grad_enabled()

    def forward(self, method: Callable[..., Any], *inputs: Any) -> Any:
        """`method(*inputs)`, for a module's method that takes and gives tuples of tensors.

        Each set of shapes is recorded the second time that it is met. The method runs as usual
        when a recording could not stand in for it: with hooks, inside `torch.utils.checkpoint`,
        or while an earlier call waits for its backward pass, as all recordings share their memory.
        """
        if not self.applies_to(inputs[0]):
            return method(*inputs)
        module: nn.Module = method.__self__  # type: ignore[attr-defined]
        recorder = _recorders[self] = _recorders.get(self) or _Recorder()
        if not (recording := recorder.recording(module, method, inputs)):
            return method(*inputs)
        tensors = [*tree_flatten(inputs)[0], *module.parameters()]
        return tree_unflatten(_Replay.apply(recording, recorder, *tensors), recording.layout)


class _Recorder:
    """The recordings of one module."""

    def __init__(self) -> None:
        self.recordings: dict[Hashable, _Recording] = {}
        self.met: set[Hashable] = set()
        self.unfit = False
        self.waiting: weakref.WeakSet[_Turn] = weakref.WeakSet()
        self.memory, self.stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def recording(
        self, module: nn.Module, method: Callable[..., Any], inputs: tuple[Any, ...]
    ) -> "_Recording | None":
        if self.unfit or self.waiting or _is_watched(module):
            return None
        key = method.__name__, _assumptions(module, tree_flatten(inputs)[0])
        if key in self.met and key not in self.recordings and len(self.recordings) < MAX_RECORDINGS:
            try:
                self.recordings[key] = _Recording(module, method, inputs, self)
            except _Waits:
                log.warning(f"{method.__qualname__} asks the GPU for values, so it runs slowly")
                self.unfit = True
        self.met.add(key)
        return self.recordings.get(key)


# Kept outside the modules, so that copying or pickling one leaves its recordings behind.
_recorders: weakref.WeakKeyDictionary[nn.Module, _Recorder] = weakref.WeakKeyDictionary()


def _is_watched(module: nn.Module) -> bool:
    hooked = any(
        part._forward_hooks or part._forward_pre_hooks or part._backward_hooks
        for part in module.modules()
    )
    saving_is_hooked = torch._C._autograd._top_saved_tensors_default_hooks(False) is not None
    return hooked or saving_is_hooked or torch.is_anomaly_enabled()


def _assumptions(module: nn.Module, tensors: list[Tensor]) -> Hashable:
    """All that a recording takes for granted. That includes what modules hold in plain
    attributes, such as a temperature that a callback lowers."""
    plain = [value for part in module.modules() for value in vars(part).values()]
    held = [*module.parameters(), *module.buffers(), *filter(torch.is_tensor, plain)]
    return (
        tuple((each.shape, each.dtype, each.requires_grad) for each in tensors),
        tuple((each.data_ptr(), each.requires_grad) for each in held),
        tuple(value for value in plain if isinstance(value, int | float | str)),
        torch.is_autocast_enabled("cuda") and torch.get_autocast_dtype("cuda"),
    )


class _Recording:
    """The two graphs read and write fixed tensors, which each replay fills and then copies."""

    def __init__(
        self,
        module: nn.Module,
        method: Callable[..., Any],
        inputs: tuple[Any, ...],
        recorder: _Recorder,
    ) -> None:
        tensors, layout = tree_flatten(inputs)
        self.inputs = [each.detach().clone() for each in tensors]

        def forward() -> tuple[list[Tensor], list[Tensor]]:
            # New leaves on the same memory keep this pass out of the caller's autograd graph.
            given = list(map(_leaf, self.inputs, tensors))
            weights = {name: _leaf(weight, weight) for name, weight in module.named_parameters()}
            with with_weights(module, weights, tie_weights=True):
                outputs, self.layout = tree_flatten(method(*tree_unflatten(given, layout)))
            return [*given, *weights.values()], outputs

        recorder.stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(recorder.stream):
            if not recorder.recordings:  # Libraries set up in a trial; they can't while recording.
                with _refusing_to_wait():
                    leaves, outputs = forward()
                    _gradients(leaves, outputs, list(map(torch.zeros_like, outputs)))
            with _graph(recorder.memory) as self.forward:
                leaves, outputs = forward()
            self.incoming = list(map(torch.empty_like, outputs))
            with _graph(recorder.memory) as self.backward:
                self.gradients = _gradients(leaves, outputs, self.incoming)
        torch.cuda.current_stream().wait_stream(recorder.stream)
        self.outputs = [each.detach() for each in outputs]
        self.constant = [not each.requires_grad for each in outputs]


def _leaf(tensor: Tensor, like: Tensor) -> Tensor:
    return tensor.detach().requires_grad_(like.requires_grad)


def _gradients(
    leaves: list[Tensor], outputs: list[Tensor], incoming: list[Tensor]
) -> list[Tensor | None]:
    pairs = [pair for pair in zip(outputs, incoming, strict=True) if pair[0].requires_grad]
    ends, at_ends = zip(*pairs, strict=True)
    starts = [leaf for leaf in leaves if leaf.requires_grad]
    with torch.autocast("cuda", enabled=False):
        found = iter(torch.autograd.grad(ends, starts, at_ends, allow_unused=True))
    return [next(found) if leaf.requires_grad else None for leaf in leaves]


@contextmanager
def _graph(memory: Any) -> Iterator[torch.cuda.CUDAGraph]:
    """`torch.cuda.graph` would also wait for the GPU and empty its cache of memory, each time."""
    graph, collecting = torch.cuda.CUDAGraph(), gc.isenabled()
    gc.disable()  # Freeing an older graph would spoil this one.
    # Another thread pins the next batch meanwhile, which the default mode forbids.
    graph.capture_begin(memory, capture_error_mode="thread_local")
    try:
        yield graph
    finally:
        graph.capture_end()
        if collecting:
            gc.enable()


class _Waits(Exception):
    """The code asks the GPU for a value, as `.item()` does, and so cannot be recorded."""


@contextmanager
def _refusing_to_wait() -> Iterator[None]:
    before = torch.cuda.get_sync_debug_mode()
    torch._C._cuda_set_sync_debug_mode(2)
    try:
        yield
    except RuntimeError as error:
        if "synchronizing" in str(error):
            raise _Waits from error
        raise
    finally:
        torch._C._cuda_set_sync_debug_mode(before)


class _Turn:
    """Autograd holds one from a replayed forward pass until its backward pass."""


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, recording: _Recording, recorder: _Recorder, *tensors: Tensor
    ) -> tuple[Tensor, ...]:
        torch._foreach_copy_(recording.inputs, tensors[: len(recording.inputs)])
        recording.forward.replay()
        ctx.recording, ctx.turn = recording, _Turn()
        recorder.waiting.add(ctx.turn)
        outputs = tuple(each.clone() for each in recording.outputs)
        flags = zip(outputs, recording.constant, strict=True)
        ctx.mark_non_differentiable(*(each for each, constant in flags if constant))
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        if not ctx.turn:
            raise RuntimeError("a second backward pass through the same loss needs kernels=false")
        recording, ctx.turn = ctx.recording, None
        torch._foreach_copy_(recording.incoming, incoming)
        recording.backward.replay()
        return None, None, *(None if g is None else g.clone() for g in recording.gradients)

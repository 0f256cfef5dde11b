"""One step of training, the same on a CPU and on a GPU."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from harvest_models.train.muon import Muon

ENCODER_RATE = 0.4
"""Of the rate, for a part named `encoder`: it comes with features that a short training should keep."""
WARM_UP_STEPS = 50
EAGER_STEPS = 3
"""For each shape of batch, before its step is recorded. They let the libraries choose their kernels."""


def rate_share(step: int, done: float) -> float:
    """Of the highest rate, at a step of this command, with the share `done` of the budget spent."""
    return min((step + 1) / WARM_UP_STEPS, 1, (1 - done) / 0.7)


class Stepper:
    """The network takes a batch's first tensor, through `before`, and `loss` takes its output and the rest.

    A GPU would wait for Python most of the time, so there a step is recorded as a CUDA graph and replayed.
    That needs a `static` step: one whose shapes do not depend on values, and which copies nothing to or from
    the host.
    """

    def __init__(
        self,
        network: nn.Module,
        loss: Callable[..., Tensor],
        device: str,
        static: bool = True,
        before: nn.Module | None = None,
    ) -> None:
        self._network = network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._loss = loss.to(device) if isinstance(loss, nn.Module) else loss
        self._before = (before or nn.Identity()).to(device)
        self._device, self._recorded = device, static and device == "cuda"
        self._short = _has_bfloat16(device)
        self._rate = torch.zeros((), device=device)
        self.optimisers = _optimisers(network)
        self._seen: dict[tuple, int] = {}
        self._graphs: dict[tuple, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}
        self._memory = torch.cuda.graph_pool_handle() if self._recorded else None
        self._stream = torch.cuda.Stream() if self._recorded else None

    def __call__(self, batch: Sequence[Tensor], rate: float) -> Tensor:
        """The loss, still on the device: asking for its value makes the caller wait."""
        self._rate.fill_(rate)
        shapes = tuple(part.shape for part in batch)
        if shapes not in self._graphs:
            parts = [part.to(self._device, copy=self._recorded) for part in batch]
            if self._stream is None:
                return self._step(parts)
            self._seen[shapes] = self._seen.get(shapes, 0) + 1
            if self._seen[shapes] <= EAGER_STEPS:
                self._stream.wait_stream(torch.cuda.current_stream())
                with torch.cuda.stream(self._stream):
                    loss = self._step(parts)
                torch.cuda.synchronize()
                return loss
            graph = torch.cuda.CUDAGraph()
            # A loader's thread may be pinning memory meanwhile.
            with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
                self._graphs[shapes] = graph, parts, self._step(parts)
        graph, parts, loss = self._graphs[shapes]
        for part, new in zip(parts, batch, strict=True):
            part.copy_(new, non_blocking=True)
        graph.replay()
        return loss.clone()

    def _step(self, batch: Sequence[Tensor]) -> Tensor:
        images, *targets = batch
        images = self._before(images)
        with torch.autocast(self._device, torch.bfloat16, self._short, cache_enabled=False):
            output = self._network.train()(images.contiguous(memory_format=torch.channels_last))
        loss = self._loss(output.float(), *targets)
        loss.backward()
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                # A checkpoint brings the settings of the device that wrote it.
                group.update(lr=self._rate * group["share"], capturable=self._recorded)
            with torch.autocast(self._device, torch.bfloat16, self._short, cache_enabled=False):
                optimiser.step()
        self._network.zero_grad()
        return loss.detach()


def _has_bfloat16(device: str) -> bool:
    """In hardware: where it is emulated, it is slower than float32."""
    return (
        torch.cuda.get_device_capability()[0] >= 8
        if device == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )


def _optimisers(network: nn.Module) -> list[torch.optim.Optimizer]:
    kernels: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for encoder, share in ((False, 1.0), (True, ENCODER_RATE)):
        own = [p for name, p in network.named_parameters() if name.startswith("encoder.") == encoder]
        for groups, wanted in ((kernels, True), (others, False)):
            chosen = [p for p in own if (p.ndim == 4 and min(p.shape[:2]) >= 16) == wanted]
            groups.append({"params": [p for p in chosen if p.requires_grad], "share": share})
    others = [group for group in others if group["params"]]
    return [Muon(kernels), torch.optim.AdamW(others, weight_decay=0.0, fused=True)]

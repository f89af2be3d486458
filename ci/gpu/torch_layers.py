"""The networks' layers in eager PyTorch. Each is recorded as a step, and a run takes the steps."""

from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

from ci.gpu.networks import EPSILON, HEADS, TOKENS, WIDTH, Array


class TorchLayers:
    """A value is the number of the step that makes it."""

    def __init__(self, device: str, dtype: Any, channels_last: bool) -> None:
        self.device = device
        self.dtype = dtype
        self.image_format = torch.channels_last if channels_last else torch.contiguous_format
        self.steps: list[tuple[Callable[..., Any], tuple[int, ...]]] = []
        self.fetched: Any = None

    def run(self, output: int) -> None:
        """From the inputs in host memory to the output in host memory."""
        values: list[Any] = []
        with torch.inference_mode():
            for function, inputs in self.steps:
                values.append(function(*[values[i] for i in inputs]))
            self.fetched = values[output].cpu()

    def result(self) -> Array:
        return self.fetched.numpy().ravel()

    def step(self, function: Callable[..., Any], *inputs: int) -> int:
        self.steps.append((function, inputs))
        return len(self.steps) - 1

    def stored(self, *arrays: Array) -> list[Any]:
        return [torch.from_numpy(array).to(self.device, self.dtype) for array in arrays]

    def input(self, example: Array) -> int:
        host = torch.from_numpy(example)
        if host.ndim == 4:
            host = host.permute(0, 3, 1, 2).contiguous(memory_format=self.image_format)
        dtype = self.dtype if host.is_floating_point() else host.dtype
        return self.step(lambda: host.to(self.device).to(dtype))

    def output(self, x: int) -> int:
        return self.step(lambda x: x.float(), x)

    def convolve(self, x: int, kernel: Array, bias: Array, stride: int) -> int:
        w, b = self.stored(kernel, bias)
        w = w.permute(3, 2, 0, 1).contiguous(memory_format=self.image_format)
        return self.step(lambda x: functional.conv2d(x, w, b, stride, len(kernel) // 2), x)

    def batch_norm(self, x: int, scale: Array, shift: Array, mean: Array, var: Array) -> int:
        vectors = self.stored(mean, var, scale, shift)
        return self.step(lambda x: functional.batch_norm(x, *vectors, eps=EPSILON), x)

    def layer_norm(self, x: int, scale: Array, shift: Array) -> int:
        vectors = self.stored(scale, shift)
        return self.step(lambda x: functional.layer_norm(x, (WIDTH,), *vectors, eps=EPSILON), x)

    def max_pool(self, x: int) -> int:
        return self.step(lambda x: functional.max_pool2d(x, 3, 2, 1), x)

    def image_mean(self, x: int) -> int:
        return self.step(lambda x: x.mean((2, 3)), x)

    def dense(self, x: int, kernel: Array, bias: Array) -> int:
        w, b = self.stored(kernel.T.copy(), bias)
        return self.step(lambda x: functional.linear(x, w, b), x)

    def embed(self, ids: int, table: Array) -> int:
        (rows,) = self.stored(table)
        return self.step(lambda ids: functional.embedding(ids, rows), ids)

    def attend(self, query: int, key: int, value: int, mask: int) -> int:
        def attention(mask: Any, *tokens: Any) -> Any:
            heads = [x.view(-1, TOKENS, HEADS, WIDTH // HEADS).transpose(1, 2) for x in tokens]
            visible = mask.view(-1, 1, 1, TOKENS).bool()
            mixed = functional.scaled_dot_product_attention(*heads, attn_mask=visible)
            return mixed.transpose(1, 2).reshape(-1, TOKENS, WIDTH)

        return self.step(attention, mask, query, key, value)

    def add(self, x: int, y: int) -> int:
        return self.step(torch.add, x, y)

    def relu(self, x: int) -> int:
        return self.step(torch.relu_, x)

    def gelu(self, x: int) -> int:
        return self.step(lambda x: functional.gelu(x, approximate="tanh"), x)

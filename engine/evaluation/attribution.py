"""Which source pixels made a part of the picture: the local attribution map (LAM) of ITSRN++'s Figure 7.

The method is Gu and Dong's. It integrates the gradient of the part's edge strength along a path from a blurred input
to the sharp one, with their settings: 50 steps from a 9x9 Gaussian of σ 1.2.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from engine.errors import CrispZoomError
from engine.evaluation.figure_content import Figure, Panel
from engine.geometry import Rect
from engine.images import Pixels, flatten
from engine.methods import LabelledMethod, Method, load_method
from engine.methods.method import Family
from engine.steps import Steps, as_part
from engine.viewport import Viewport

LARGEST_REGION = 32
"""This is the longest side in source pixels. Attention's memory grows with the square of the area around it."""
_CONTEXT = 24
_GRID = 16
"""The context begins on a multiple of this, so that attention windows lie where they do on the whole image."""
_PATH_STEPS = 50
_BLUR_SIGMA, _BLUR_RADIUS = 1.2, 4
_MAP_COLOUR = np.array([200, 0, 0])

Enlarge = Callable[[Tensor, Viewport], Tensor]
"""This gives the 3 x height x width colours of a view of a 1 x 3 x height x width image."""


@dataclass(frozen=True, eq=False)
class Attribution:
    context_rect: Rect
    """The method saw only this part of the source."""
    contributions: NDArray[np.float32]
    """Each pixel of the context has its signed share of the edge strength that the part gains along the path."""
    result: Pixels
    """This is the method's picture of the part."""

    @property
    def diffusion_index(self) -> float:
        """This is 100 times (1 - the Gini coefficient). It is larger when more of the context's pixels contribute."""
        sizes = np.sort(np.abs(self.contributions).ravel()).astype(np.float64)
        return float(100 * (2 * sizes.cumsum().sum() / sizes.sum() - 1) / sizes.size) if sizes.any() else 0.0


def attribute(source: Pixels, region: Rect, scale: int, method: Method) -> Steps[Attribution]:
    """Attribute the method's picture of `region`, which is in source pixels, to the pixels around it."""
    whole, enlarge = Rect.of_array(source.shape), _differentiable(method, scale)
    if region & whole != region:
        raise CrispZoomError(f"the region is not inside the {whole.width}x{whole.height} image")
    if max(region.width, region.height) > LARGEST_REGION:
        raise CrispZoomError(f"the region may be at most {LARGEST_REGION} pixels a side")
    context = region.grown(_CONTEXT).coarsened(_GRID).scaled(_GRID) & whole
    view = Viewport.enlarging(region.within(context), scale)
    sharp = torch.tensor(flatten(np.ascontiguousarray(source[context.slices]))).permute(2, 0, 1)[None] / 255
    path = (_blurred(sharp, sigma) for sigma in np.linspace(_BLUR_SIGMA, 0, _PATH_STEPS + 1))
    total = torch.zeros_like(sharp)
    for done, (before, after) in enumerate(pairwise(path)):
        with torch.enable_grad():
            colours = enlarge(image := after.clone().requires_grad_(), view)
            total += torch.autograd.grad(_edge_strength(colours), image)[0] * (after - before)
        yield (done + 1) / _PATH_STEPS
    result = (colours.detach().clamp(0, 1) * 255).round().byte().permute(1, 2, 0)
    return Attribution(context, total[0].sum(0).numpy(), result.contiguous().numpy())


def attribute_all(
    source: Pixels, region: Rect, scale: int, methods: Sequence[LabelledMethod]
) -> Steps[list[Attribution]]:
    """Attribute one region under each method. A method that cannot be followed is refused before any runs."""
    loaded, attributions = [load_method(each.method) for each in methods], []
    for method in loaded:
        _differentiable(method, scale)
    for done, method in enumerate(loaded):
        attributions.append((yield from as_part(attribute(source, region, scale, method), done, len(loaded))))
    return attributions


def attribution_figure(source: Pixels, region: Rect, titled: Sequence[tuple[str, Attribution]]) -> Figure:
    """Lay out each method's map over a faint copy of the context, with its picture of the region below."""
    context = titled[0][1].context_rect
    pixels, box = flatten(np.ascontiguousarray(source[context.slices])), region.within(context)
    faint, maps = 255 - (255 - pixels.mean(2, keepdims=True)) / 6, []
    for title, attribution in titled:
        sizes = np.abs(attribution.contributions)[..., None]
        strength = np.sqrt(sizes / (sizes.max() or 1))
        shown = np.rint(faint + strength * (_MAP_COLOUR - faint)).astype(np.uint8)
        maps.append(Panel(shown, (title, f"DI {attribution.diffusion_index:.2f}")))
    results = [Panel(attribution.result, (title,)) for title, attribution in titled]
    note = (
        "Above, the source pixels that made the box, redder with the square root of their share. The diffusion "
        "index (DI) is larger when more of them take part. Below, the box under each method."
    )
    return Figure(Panel(pixels, box=box), [maps, results], [note])


def _differentiable(method: Method, scale: int) -> Enlarge:
    """Return the method as a torch function. The renderer's back ends give no gradients."""
    if method.family is Family.ITSRN:
        return lambda image, view: _query_itsrn(method, image, view)
    whole_image: dict[Family, Callable[[Tensor], Tensor]] = {
        Family.NEAREST: lambda image: F.interpolate(image, scale_factor=scale),
        # With `antialias`, torch's cubic is Pillow's and ours.
        Family.BICUBIC: lambda image: F.interpolate(image, scale_factor=scale, mode="bicubic", antialias=True),
        Family.LNFSR: lambda image: method.model[scale].upscale(image.permute(0, 2, 3, 1)).permute(0, 3, 1, 2),
        # Spandrel's call is decorated to switch gradients off.
        Family.SPANDREL: lambda image: inspect.unwrap(type(wrapper := method.model.function).__call__)(wrapper, image),
    }
    if method.family not in whole_image:
        raise CrispZoomError(f"{method.name}: attribution needs gradients; give a checkpoint or a .pth file")
    if method.factors and scale not in method.factors:
        raise CrispZoomError(f"{method.name}: it enlarges by {' or '.join(map(str, method.factors))}, not by {scale}")

    def enlarge(image: Tensor, view: Viewport) -> Tensor:
        rows, columns = view.frame_rect.moved(round(view.x * scale), round(view.y * scale)).slices
        return whole_image[method.family](image)[0, :, rows, columns]

    return enlarge


def _query_itsrn(method: Method, image: Tensor, view: Viewport) -> Tensor:
    window, (height, width) = method.model.config.window, image.shape[2:]
    padded = F.pad(image, (0, -width % window, 0, -height % window), "replicate").permute(0, 2, 3, 1)
    points = torch.tensor(np.stack(np.meshgrid(*view.source_centres(view.frame_rect)), -1), dtype=torch.float32)
    colours = method.model(padded, points.view(1, -1, 2), torch.tensor([[view.scale_x, view.scale_y]]))
    return colours.view(view.height, view.width, 3).permute(2, 0, 1)


def _edge_strength(colours: Tensor) -> Tensor:
    """Sum the length of the picture's gradient. The small constant keeps flat colour differentiable."""
    across, down = colours.diff(dim=2)[:, :-1], colours.diff(dim=1)[:, :, :-1]
    return (across.square() + down.square() + 1e-8).sqrt().sum()


def _blurred(image: Tensor, sigma: float) -> Tensor:
    taps = torch.exp(-0.5 * (torch.arange(-_BLUR_RADIUS, _BLUR_RADIUS + 1) / max(float(sigma), 1e-3)) ** 2)
    kernel = torch.outer(taps, taps) / taps.sum() ** 2
    return F.conv2d(F.pad(image, [_BLUR_RADIUS] * 4, "replicate"), kernel.expand(3, 1, -1, -1), groups=3)

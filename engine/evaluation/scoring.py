"""Scores one method on one pair, on the reference's own pixel grid, in pieces that can be dropped at any time."""

from engine.evaluation.metrics import SSIM_RADIUS, Score, measure
from engine.evaluation.protocols import Protocol
from engine.geometry import Rect
from engine.images import Pixels, flatten
from engine.methods import MethodLike
from engine.methods.method import Family, Method
from engine.reference import Reference
from engine.render.zoom import Zoom
from engine.steps import Steps, as_part

_BLOCK = 512, 256


class Scorer:
    """A scorer belongs to one thread. It renders in fp32, so that numbers agree between machines."""

    def __init__(
        self, source: Pixels, reference: Reference, method: MethodLike, device: str, protocol: Protocol
    ) -> None:
        self._source_shape, self._reference, self._protocol = source.shape, reference, protocol
        self._zoom = Zoom.sharing(flatten(source), method, device, precise=True)
        self._measurable = reference.grid.frame_rect.grown(-protocol.border(reference.grid.scale))
        self._whole_blocks: dict[Rect, Score] = {}

    @property
    def method(self) -> Method:
        return self._zoom.method

    @property
    def resampling(self) -> str:
        """Say how the method's own result is resampled to the reference's size, if it is."""
        method, grid = self.method, self._reference.grid
        if method.family is Family.RESULT_IMAGE:
            own = Reference.matching(self._source_shape, method.model, method.name).grid
            is_same = (own.scale_x, own.scale_y) == (grid.scale_x, grid.scale_y)
            return "" if is_same else f"x{own.scale:.3g}, resampled to x{grid.scale:.3g}"
        return method.resampling(grid.scale)

    def render(self, rect: Rect) -> Steps[Pixels]:
        """Return the method's result for these pixels of the reference."""
        return self._zoom.render_steps(self._reference.grid.cropped(rect))

    def score(self, rect: Rect | None = None) -> Steps[Score]:
        """Score these pixels of the reference, or all of it. An unfinished score of all goes on where it stopped."""
        region = self._measurable & rect if rect else self._measurable
        blocks = self._whole_blocks if region == self._measurable else {}
        cores = [cell & region for cell in region.grid_cells(*_BLOCK)]
        for done, core in enumerate(cores):
            if core not in blocks:
                wider = core.grown(SSIM_RADIUS) & region
                result = yield from as_part(self.render(wider), done, len(cores))
                truth = self._reference.pixels[wider.slices]
                blocks[core] = measure(result, truth, self._protocol, core.within(wider))
        return sum((blocks[core] for core in cores), Score())

"""A larger image of the same content, and how its pixels line up with the source's."""

from dataclasses import dataclass, replace

from engine.errors import CrispZoomError
from engine.geometry import Rect
from engine.images import Pixels, flatten, frozen
from engine.viewport import Viewport


@dataclass(frozen=True, eq=False)
class Reference:
    name: str
    original: Pixels
    pixels: Pixels
    """These are the original's, as RGB over white, and cropped to the source if need be."""
    grid: Viewport
    """This is the view of the source whose frame is `pixels`."""

    @classmethod
    def matching(
        cls, source_shape: tuple[int, ...], pixels: Pixels, name: str, scale: float | None = None
    ) -> "Reference":
        """The sizes give the scale unless `scale` does. The top left corners coincide; nothing is stretched."""
        source, own = Rect.of_array(source_shape), Rect.of_array(pixels.shape)
        problem = f"{name}: {own.width}x{own.height} cannot correspond to a {source.width}x{source.height} image"
        if scale is None:
            scale = _whole_multiple(source, own)
        if scale is not None:
            expected = Viewport.enlarging(source, scale).frame_rect
            if any(
                abs(theirs - ours) > max(2 * scale, 0.01 * ours) for theirs, ours in zip(own, expected, strict=True)
            ):
                raise CrispZoomError(f"{problem} at x{scale:g}")
            grid = Viewport(0, 0, scale, scale, *(own & expected)[2:])
        elif own & source != source:
            raise CrispZoomError(f"{problem}: it is the smaller of the two")
        elif not _same_shape(source, own):
            raise CrispZoomError(f"{problem}: their proportions differ")
        else:
            grid = Viewport.covering(source, own.width, own.height)
        cropped = pixels if grid.frame_rect == own else pixels[grid.frame_rect.slices].copy()
        return cls(name, pixels, frozen(flatten(cropped).view()), grid)

    @property
    def description(self) -> str:
        grid = self.grid
        scales = " by ".join(dict.fromkeys(f"x{scale:.4g}" for scale in (grid.scale_x, grid.scale_y)))
        height, width, _ = self.original.shape
        was_cropped = (width, height) != (grid.width, grid.height)
        return scales + (f", cropped from {width}x{height} to {grid.width}x{grid.height}" if was_cropped else "")

    def rect_under(self, view: Viewport) -> Rect:
        """Return the reference pixels whose centres are in view."""
        corners = (
            *self.grid.to_frame((view.x, view.y)),
            *self.grid.to_frame(view.to_source((view.width, view.height))),
        )
        return Rect(*map(round, corners)) & self.grid.frame_rect

    def own_view(self, view: Viewport) -> Viewport:
        """Turn a view of the source into a view of `pixels`."""
        x, y = self.grid.to_frame((view.x, view.y))
        return replace(
            view, x=x, y=y, scale_x=view.scale_x / self.grid.scale_x, scale_y=view.scale_y / self.grid.scale_y
        )


def _whole_multiple(source: Rect, own: Rect) -> int | None:
    """Benchmark files are often a little larger than the multiple from which their inputs were reduced."""
    multiple = min(own.width // source.width, own.height // source.height)
    excess = max(own.width - multiple * source.width, own.height - multiple * source.height)
    return multiple if excess < multiple else None


def _same_shape(source: Rect, own: Rect) -> bool:
    """Whether one factor takes `own` to within a pixel of `source` on both sides."""
    return abs(own.width * source.height - own.height * source.width) < own.width + own.height

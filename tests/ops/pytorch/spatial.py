import torch
import torch.nn.functional as F

from . import variants


def any_batch(function):
    """Extends a function to empty batches, which PyTorch refuses here and Reel takes as it does everywhere."""

    def extended(a, *rest):
        return function(a, *rest) if len(a) else function(torch.cat([a, a.new_zeros(1, *a.shape[1:])]), *rest)[:0]

    return extended


@any_batch
def affine_grid(theta, image, align_corners):
    return F.affine_grid(theta, (len(theta), *image), align_corners)


CASES = {
    "pad constant": lambda a: F.pad(a, (1, 1, 1, 1)),
    "pad constant volume": lambda a: F.pad(a, (1, 0, -1, 1, 0, 1, 1, 0), value=2),
    "pad reflect": lambda a: F.pad(a, (1, 1, 1, 1), "reflect"),
    "pad reflect wide": lambda a: F.pad(a, (5, 4), "reflect"),
    "pad reflect crop": lambda a: F.pad(a, (-3, 4, 2, -1), "reflect"),
    "pad reflect volume": lambda a: F.pad(a, (1, 2, 0, 1, 1, 0), "reflect"),
    "pad replicate": lambda a: F.pad(a, (2, 1, 0, 2), "replicate"),
    "pad replicate crop": lambda a: F.pad(a, (8, -2), "replicate"),
    "pad replicate volume": lambda a: F.pad(a, (1, 0, -1, 1, 2, 0), "replicate"),
    "pad circular": lambda a: F.pad(a, (1, 2, 1, 0), "circular"),
    "pad circular wide": lambda a: F.pad(a, (6, 6), "circular"),
    "pad circular crop": lambda a: F.pad(a, (-1, 2, 1, -2), "circular"),
    "nearest": lambda a: F.interpolate(a, scale_factor=2),
    "nearest size": lambda a: F.interpolate(a, (3, 9)),
    "nearest fraction": lambda a: F.interpolate(a, scale_factor=1.75),
    "nearest volume": lambda a: F.interpolate(a, (3, 2, 5)),
    "nearest exact": lambda a: F.interpolate(a, (7, 4), mode="nearest-exact"),
    "linear interpolation": lambda a: F.interpolate(a, scale_factor=2.6, mode="linear"),
    "bilinear": lambda a: F.interpolate(a, scale_factor=2, mode="bilinear"),
    "bilinear smaller": lambda a: F.interpolate(a, scale_factor=(0.5, 0.7), mode="bilinear"),
    "bilinear aligned": lambda a: F.interpolate(a, (8, 4), mode="bilinear", align_corners=True),
    "bilinear point": lambda a: F.interpolate(a, (1, 3), mode="bilinear", align_corners=True),
    "trilinear": lambda a: F.interpolate(a, (3, 5, 3), mode="trilinear"),
    "bicubic": lambda a: F.interpolate(a, scale_factor=1.5, mode="bicubic"),
    "bicubic aligned": lambda a: F.interpolate(a, (3, 8), mode="bicubic", align_corners=True),
    "bicubic narrow": lambda a: F.interpolate(a, 5, mode="bicubic"),
    "area": lambda a: F.interpolate(a, (3, 4), mode="area"),
    "area line": lambda a: F.interpolate(a, scale_factor=0.7, mode="area"),
    "pixel_shuffle": any_batch(lambda a: F.pixel_shuffle(a, 2)),
    "pixel_shuffle unbatched": lambda a: F.pixel_shuffle(a, 3),
    "pixel_unshuffle": any_batch(lambda a: F.pixel_unshuffle(a, 2)),
    "pixel_unshuffle deep": any_batch(lambda a: F.pixel_unshuffle(a, 3)),
    "affine_grid": lambda a: affine_grid(a, (1, 7, 9), False),
    "affine_grid aligned": lambda a: affine_grid(a, (1, 7, 9), True),
    "affine_grid of images": lambda a, b: affine_grid(a, b.shape[1:], False),
    "affine_grid row": lambda a: affine_grid(a, (1, 1, 3), True),
    "affine_grid volume": lambda a: affine_grid(a, (1, 2, 3, 4), False),
    "grid_sample": lambda a, b: F.grid_sample(a, b, align_corners=False),
    **variants(
        lambda a, b: F.grid_sample(a, b, align_corners=True),
        "grid_sample aligned",
        "grid_sample fixed grid",
        "grid_sample fixed image",
    ),
    **variants(lambda a, b: F.grid_sample(a, b / 2, align_corners=False), "grid_sample deep", "grid_sample volume"),
    "grid_sample border": lambda a, b: F.grid_sample(a, b, "bilinear", "border", False),
    "grid_sample border aligned": lambda a, b: F.grid_sample(a, b, "bilinear", "border", True),
    "grid_sample reflection": lambda a, b: F.grid_sample(a, b * 4, "bilinear", "reflection", False),
    "grid_sample reflection aligned": lambda a, b: F.grid_sample(a, b * 4, "bilinear", "reflection", True),
    "grid_sample one pixel": lambda a, b: F.grid_sample(a, b, "bilinear", "reflection", True),
    "grid_sample nearest": lambda a, b: F.grid_sample(a, b, "nearest", "zeros", False),
    "grid_sample nearest border": lambda a, b: F.grid_sample(a, b, "nearest", "border", True),
    "grid_sample nearest reflection": lambda a, b: F.grid_sample(a, b, "nearest", "reflection", False),
    "grid_sample volume nearest": lambda a, b: F.grid_sample(a, b, "nearest", "reflection", True),
}

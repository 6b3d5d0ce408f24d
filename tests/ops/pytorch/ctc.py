import torch
import torch.nn.functional as F


def of_logits(logits, *arguments, **options):
    if logits.numel() == 0:  # PyTorch refuses an empty batch, which has no losses.
        reduce = {"none": torch.clone, "sum": torch.sum, "mean": torch.mean}[options.get("reduction", "mean")]
        return reduce(logits.sum((0, 2)))
    wide = torch.promote_types(logits.dtype, torch.float32)  # PyTorch has no CTC in 16 bits.
    return F.ctc_loss(F.log_softmax(logits, -1, dtype=wide), *arguments, **options)


def of_raw_scores(scores, targets, lengths):
    """PyTorch's gradient is right only behind a log-softmax, so apply one and take its effect out again."""
    frames = lengths + 5
    used = torch.arange(len(scores))[:, None] < frames
    return of_logits(scores, targets + 1, frames, lengths, reduction="none") - (scores.logsumexp(2) * used).sum(0)


CASES = {
    "ctc_loss": lambda a, b, c, d: of_logits(a, b + 1, c + 5, d),
    "ctc_loss raw": of_raw_scores,
    "ctc_loss last blank": lambda a, b, c, d: of_logits(a, b, c + 5, d, blank=4, reduction="sum"),
    "ctc_loss infeasible": lambda a, b, c, d: of_logits(a, b + 1, c + 1, d, reduction="none", zero_infinity=True),
    "ctc_loss concatenated": lambda a, b: of_logits(a, b + 1, (7, 5, 6), (3, 0, 2), reduction="none"),
    "ctc_loss one": lambda a, b: of_logits(a, b + 1, torch.tensor(6), torch.tensor(2), reduction="none"),
    "ctc_loss batch": lambda a, b, c, d: of_logits(a, b + 1, c, d, zero_infinity=True),
}

"""Where the large networks run: on the device that RUBRICATOR_DEVICE names if it works, and else on the CPU."""

import logging
import os
from functools import cache

import torch

from annotator.corpus.errors import InputError
from annotator.corpus.wording import quoted

logger = logging.getLogger(__name__)

_CPU = torch.device("cpu")


def best_device() -> torch.device:
    return _working_device(os.environ.get("RUBRICATOR_DEVICE") or "auto")


@cache
def _working_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        device = torch.device(name)
    except RuntimeError as error:
        raise InputError(f"RUBRICATOR_DEVICE is {quoted(name)}. Give auto, cpu, cuda, cuda:N or mps.") from error
    try:
        if device.type != "cpu":
            _try_a_training_step(device)
    except Exception as error:  # torch raises anything from AssertionError to ImportError here.
        logger.warning("The device %s can't be used, so the CPU is: %s", name, str(error).strip().partition("\n")[0])
        return _CPU
    return device


@torch.inference_mode(False)
@torch.enable_grad()
def _try_a_training_step(device: torch.device) -> None:
    """torch reports a GPU as available even if it has no kernels for it, or the GPU's memory is full."""
    weights = torch.ones(8, 8, device=device, requires_grad=True)
    (weights @ weights).sum().backward()
    torch.optim.AdamW([weights], fused=True).step()
    weights.sum().item()


def half_precision() -> torch.autocast:
    """Uses bfloat16 if the hardware has it, which about doubles the speed of large matrix products."""
    kind = best_device().type
    if kind == "cpu":
        has_it = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16", False)
    else:
        has_it = kind == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast(kind if has_it else "cpu", torch.bfloat16, enabled=has_it)

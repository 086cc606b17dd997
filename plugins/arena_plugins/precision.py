"""Which small number formats a device is quick at. Elsewhere torch emulates them, slowly."""

import torch


def has_quick_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def has_quick_int8(device: torch.device) -> bool:
    """Whether it has VNNI, without which oneDNN's sums of bytes can also overflow."""
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_vnni"))

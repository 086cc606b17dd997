"""Tells which low-precision number formats a device runs natively. Torch emulates others slowly."""

import torch


def has_quick_bfloat16(device: torch.device) -> bool:
    """Whether the device has instructions for bfloat16 arithmetic."""
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return _is_cpu_with(device, "avx512_bf16")


def has_quick_int8(device: torch.device) -> bool:
    """Whether the device is a CPU with AVX-512 VNNI, the instructions for 8-bit dot products.

    Without them, oneDNN's 8-bit convolutions are slower, and their sums can overflow.
    """
    return _is_cpu_with(device, "avx512_vnni")


def has_quick_int16(device: torch.device) -> bool:
    """Whether the device is a CPU with AVX2, which multiplies and adds 16-bit pairs in one step."""
    return _is_cpu_with(device, "avx2")


def _is_cpu_with(device: torch.device, capability: str) -> bool:
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get(capability))

"""The undocumented parts of numba and torch that arena uses still look as it expects.

If one of these fails after an upgrade, adapt the module that it names before raising the upper
bound in pyproject.toml.
"""

import inspect
import pkgutil

import pytest
import torch

from arena_plugins.jit import inner, kernel

NUMBA_CHANGED = "numba's internals have changed: adapt arena_plugins/jit.py and jit_cache.py"
TORCH_CHANGED = "torch's operators have changed: adapt arena_plugins/alphazero/fused_layers.py"
GEOMETRY = "stride padding dilation groups"
INT8_INPUTS = "qx x_scale x_zero_point qw w_scale w_zero_point"
INT8_OUTPUT = f"bias {GEOMETRY} output_scale output_zero_point output_dtype"


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("caching:NullCache.load_overload", "self sig target_context"),
        ("caching:NullCache.save_overload", "self sig cres"),
        ("caching:InTreeCacheLocator", "py_func py_file"),
        ("caching:UserWideCacheLocator", "py_func py_file"),
        ("caching:UserProvidedCacheLocator", "py_func py_file"),
        ("compiler:CompileResult._reduce", "self"),
        ("registry:CPUDispatcher.get_call_template", "self args kws"),
        ("caching:IndexDataCacheFile", "cache_path filename_base source_stamp"),
        ("cgutils:raw_memcpy", "builder dst src count itemsize align"),
    ],
)
def test_numba_functions_take_the_same_parameters(name, parameters):
    found = inspect.signature(pkgutil.resolve_name(f"numba.core.{name}")).parameters
    assert list(found) == parameters.split(), NUMBA_CHANGED


def test_numba_keeps_a_kernels_cache_where_jit_replaces_it():
    import numba

    def identity(x):
        return x

    cache = vars(numba.njit(identity)).get("_cache")
    assert type(cache) in type(kernel(identity)._cache).__bases__, NUMBA_CHANGED
    assert type(kernel(identity)) in type(inner(identity)).__bases__, NUMBA_CHANGED


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("onednn.qconv_prepack.default", f"weight w_scales x_scale x_zp {GEOMETRY} x_shape"),
        ("onednn.qconv2d_pointwise.default", f"{INT8_INPUTS} {INT8_OUTPUT} attr scalars algorithm"),
        (
            "onednn.qconv2d_pointwise.binary",
            f"{INT8_INPUTS} qaccum {INT8_OUTPUT} accum_scale accum_zero_point binary_attr alpha "
            "unary_attr unary_scalars unary_algorithm",
        ),
        ("aten.cudnn_convolution_relu.default", f"self weight bias {GEOMETRY}"),
        ("aten.cudnn_convolution_add_relu.default", f"self weight z alpha bias {GEOMETRY}"),
    ],
)
def test_torch_operators_take_the_same_arguments(name, arguments):
    operator = torch.ops
    for part in name.split("."):
        operator = getattr(operator, part, None)
    assert operator is not None, TORCH_CHANGED
    assert [each.name for each in operator._schema.arguments] == arguments.split(), TORCH_CHANGED

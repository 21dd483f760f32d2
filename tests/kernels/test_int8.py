import os
import platform
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from llvmlite import binding, ir
from numba import njit

from claimscope.kernels import instructions, tiles
from claimscope.kernels.instructions import FEATURES, INSTRUCTION_SETS, NATIVE
from claimscope.transformer.checkpoint import Affine
from claimscope.transformer.int8 import ISA, Int8Linear
from claimscope.transformer.quantize import quantize
from tests.kernels.emulation import emulated

needs_int8 = pytest.mark.skipif(NATIVE is None, reason="this processor has no 8-bit dot product")


def run_tile(isa, inputs, weights, ranges, terms):
    panel = weights.reshape(len(weights), -1, 4).swapaxes(0, 1).astype(np.int8, "C")
    out = np.zeros((isa.tile_rows, isa.tile_columns), "f")
    arrays = inputs.astype(np.uint8), ranges, panel, terms, out
    tile = tiles.int8_tile(isa)
    njit(lambda values: tile(values))((*(a.ctypes.data for a in arrays), out.shape[1], len(panel)))
    return out


@pytest.mark.parametrize("feature", INSTRUCTION_SETS)
def test_every_tile_shape_multiplies_exactly(feature):
    isa = INSTRUCTION_SETS[feature]
    isa = isa if feature in FEATURES else emulated(isa)
    random, depth = np.random.default_rng(0), 24
    inputs = random.integers(0, 256, (isa.tile_rows, 4 * depth)) + isa.lowest_input
    weights = random.integers(-32, 33, (isa.tile_columns, 4 * depth))
    ranges = random.normal(size=(isa.tile_rows, 2)).astype("f")
    terms = random.normal(size=(3, isa.tile_columns)).astype("f")
    out = run_tile(isa, inputs, weights, ranges, terms)
    expected = (inputs @ weights.T * ranges[:, :1] + ranges[:, 1:] * terms[0]) * terms[1] + terms[2]
    np.testing.assert_allclose(out, expected, rtol=1e-5, atol=1e-2)


@pytest.mark.skipif("avx2" not in FEATURES, reason="runs AVX2 instructions")
def test_avx2_sums_cannot_overflow_even_where_vnni_is_preferred(monkeypatch):
    isa, random = INSTRUCTION_SETS["avx2"], np.random.default_rng(0)
    monkeypatch.setattr("claimscope.transformer.quantize.ISA", isa)
    monkeypatch.setattr(Int8Linear, "pack", lambda centre, gain, integers, *_: integers)
    weight = np.abs(random.normal(size=(isa.tile_columns, 384))).astype("f")
    weight[::2] *= -1
    weights = quantize(Affine(weight, weight[:, 0]), random.normal(size=(500, 384)).astype("f"))
    inputs = np.full((isa.tile_rows, 384), 255)
    ranges, terms = np.zeros((isa.tile_rows, 2), "f"), np.zeros((3, isa.tile_columns), "f")
    ranges[:, 0] = terms[1] = 1
    np.testing.assert_array_equal(run_tile(isa, inputs, weights, ranges, terms), inputs @ weights.T)


@pytest.mark.parametrize(
    ("llvm", "extensions", "expected"),
    [
        ("", {"baseline": ["ASIMD"], "found": ["ASIMDDP"]}, "+dotprod"),
        ("+neon", {"baseline": ["ASIMD", "ASIMDDP"]}, "+neon,+dotprod"),
        ("+neon", {"baseline": ["ASIMD"], "not found": ["ASIMDDP"]}, "+neon"),
    ],
)
def test_arms_dot_product_is_found_where_llvm_omits_it(monkeypatch, llvm, extensions, expected):
    monkeypatch.setattr(instructions, "get_host_cpu_features", lambda: llvm)
    monkeypatch.setattr(np, "show_config", lambda _: {"SIMD Extensions": extensions})
    assert instructions.host_features() == expected


@pytest.mark.parametrize(
    ("feature", "triple", "cpu", "instruction"),
    [
        ("avx512vnni", "x86_64-unknown-linux-gnu", "znver4", "vpdpbusd"),
        ("avx512vnni", "x86_64-pc-windows-msvc", "cascadelake", "vpdpbusd"),
        ("avxvnni", "x86_64-pc-windows-msvc", "alderlake", "vpdpbusd"),
        ("avx2", "x86_64-unknown-linux-gnu", "haswell", "vpmaddubsw"),
        ("dotprod", "arm64-apple-darwin", "apple-m1", "sdot"),
        ("dotprod", "aarch64-unknown-linux-gnu", "generic", "sdot"),
    ],
)
def test_tiles_compile_for_other_processors(feature, triple, cpu, instruction):
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        target = binding.Target.from_triple(triple)
    except RuntimeError:
        pytest.skip(f"this build of LLVM cannot compile for {triple}")
    isa, module = INSTRUCTION_SETS[feature], ir.Module()
    function = ir.Function(module, ir.FunctionType(ir.VoidType(), [ir.IntType(64)] * 7), "tile")
    builder = ir.IRBuilder(function.append_basic_block())
    tiles.emit_int8(isa, tiles.Emitter(builder, isa.lanes), *function.args)
    builder.ret_void()
    parsed = binding.parse_assembly(str(module))
    parsed.verify()
    assembly = target.create_target_machine(cpu).emit_assembly(parsed)
    assert assembly.count(instruction) >= isa.tile_rows * isa.tile_vectors


@needs_int8
@pytest.mark.parametrize("seed", range(5))
def test_rounded_layer_is_close_and_cannot_overflow(seed):
    random = np.random.default_rng(seed)
    # Weights of one sign and inputs at their maximum are the worst case for 16-bit sums.
    weight = np.abs(random.normal(size=(64, 96))) * random.choice([-1, 1], (64, 1))
    layer = Affine(weight.astype("f"), random.normal(size=64).astype("f"))
    sizes = np.exp(random.normal(size=96))
    rounded = quantize(layer, (random.normal(size=(500, 96)) * sizes).astype("f"))
    highest = rounded.centre + 1 / rounded.gain
    for x in (random.normal(size=(seed + 7, 96)) * sizes, np.outer([1, 100], highest)):
        x = x.astype("f")
        assert np.linalg.norm(rounded(x) - layer(x)) < 0.04 * np.linalg.norm(layer(x))
    assert rounded.panels.shape == (64 // ISA.tile_columns, 24, ISA.tile_columns, 4)


@pytest.mark.external
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="caps x86 features")
@pytest.mark.parametrize(
    ("cpu", "features", "precision"),
    [("haswell", "+avx2,+fma", "AVX2"), ("nehalem", "", "float32")],
)
def test_fidelity_holds_with_the_instruction_set_capped(
    tmp_path, monkeypatch, cpu, features, precision
):
    from claimscope.encoders.loading import load_encoder

    texts = [
        f"Ward {n} wants the old quarry kept as a park, and said so in {n} letters."
        for n in range(9)
    ]
    program = (
        "import sys, numpy; from claimscope.encoders.loading import load_encoder;"
        "e = load_encoder(); numpy.save(sys.argv[1], e.encode(sys.argv[2:])); print(e.precision)"
    )
    capped = os.environ | {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-c", program, tmp_path / "capped.npy", *texts]
    assert precision in subprocess.check_output(command, env=capped, text=True)
    monkeypatch.setenv("CLAIMSCOPE_PRECISION", "float32")
    assert (np.load(tmp_path / "capped.npy") * load_encoder().encode(texts)).sum(1).mean() > 0.999


@pytest.mark.external
@pytest.mark.parametrize("feature", ["avx512vnni", "dotprod"])
def test_both_models_run_with_another_processors_tiles(tmp_path, feature):
    apart = {"NUMBA_CACHE_DIR": str(tmp_path), "CLAIMSCOPE_CACHE": str(tmp_path)}
    command = [sys.executable, "-m", "tests.kernels.emulation", feature]
    root = Path(__file__).parents[2]
    output = subprocess.check_output(command, cwd=root, env=os.environ | apart, text=True)
    precision, cosine, stances = output.splitlines()
    assert precision == f"int8 in 24 of 24 layers ({INSTRUCTION_SETS[feature].name})"
    assert float(cosine) > 0.999
    assert stances == "[0, 1]"

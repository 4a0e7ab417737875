"""The processor that kernels are compiled for: the host's, or the one that PUMICE_CPU names."""

from __future__ import annotations

import os
import re
from functools import cache
from typing import NamedTuple

import llvmlite

from pumice.cache import cached
from pumice.errors import Error, UnsupportedError
from pumice.ir.target import AVX2, AVX512, AVX512_BF16, BASELINE, CpuModel
from pumice.runtime.cpu.llvm_library import llvm

# The x86 extensions whose instructions LLVM may pick by itself. The others serve operating systems and intrinsics,
# and virtual machines often hide them.
_USED_BY_LLVM = re.compile(
    r"s?sse.*|avx.*|fma4?|f16c|bmi2?|lzcnt|popcnt|movbe|adx|gfni|xop|tbm|egpr|ndd|nf|cf|zu|ccmp|ppx|push2pop2"
)


class Processor(NamedTuple):
    name: str
    features: str  # in LLVM's notation, such as "+avx2,-avx512f"

    def has(self, feature: str) -> bool:
        return f"+{feature}" in self.features.split(",")

    @property
    def model(self) -> CpuModel:
        """Returns the description on which the passes' heuristics rest."""
        if self.has("avx512dq"):
            return AVX512_BF16 if self.has("avx512bf16") else AVX512
        return AVX2 if self.has("f16c") else BASELINE


@cache
def start_llvm() -> None:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()


def chosen_processor() -> Processor:
    start_llvm()
    host = llvm.get_host_cpu_features()
    name = os.environ.get("PUMICE_CPU")
    if not name:
        return Processor(llvm.get_host_cpu_name(), host.flatten())
    if "64bit" not in host:  # this is no x86
        return Processor(name, "")
    features: list[str] = []
    if re.fullmatch(r"[a-z0-9_.-]+", name):
        key = ("features", name, llvmlite.__version__)
        features, _ = cached(key, lambda: (_x86_features(name, sorted(host)), b""))
    if not features:
        raise Error(
            f"PUMICE_CPU is {name!r}, which is not one of LLVM's processors: "
            f"try x86-64, x86-64-v2, x86-64-v3, x86-64-v4 or {llvm.get_host_cpu_name()}"
        )
    missing = [feature for feature in features if _USED_BY_LLVM.fullmatch(feature) and not host[feature]]
    if missing:
        raise UnsupportedError(f"PUMICE_CPU is {name}, but this machine's processor lacks {', '.join(missing)}")
    return Processor(name, ",".join(f"+{feature}" for feature in features))


def _x86_features(name: str, candidates: list[str]) -> list[str]:
    """Return those of the candidates that a processor has, or none if LLVM does not know its name.

    llvmlite cannot ask this of LLVM, and generating code for an unknown processor aborts the process. But LLVM only
    inlines a function into one that has all its features. So a function for this processor calls one function for
    each candidate, and the calls that remain are to the features that it lacks. An unknown processor lacks even what
    the i386 has.
    """
    lines = ["@effect = global i8 0"]
    for index, feature in enumerate(candidates):
        attributes = f'"target-cpu"="i386" "target-features"="+64bit,+{feature}"'
        lines.append(f"define void @needs{index}() {attributes} {{ store volatile i8 0, ptr @effect ret void }}")
    calls = " ".join(f"call void @needs{index}()" for index in range(len(candidates)))
    lines.append(f'define void @caller() "target-cpu"="{name}" "target-features"="+64bit" {{ {calls} ret void }}')
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine()
    module = llvm.parse_assembly("\n".join(lines), llvm.create_context())
    module.triple = machine.triple
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=1))
    builder.getModulePassManager().run(module, builder)
    remaining = str(module.get_function("caller"))
    return [feature for index, feature in enumerate(candidates) if f"@needs{index}(" not in remaining]

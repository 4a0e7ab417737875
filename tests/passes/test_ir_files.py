"""Runs each `.ir` file in this folder's tree, which has a folder for each one of `pumice.passes`.

A file is the IR's text, with directives in its comments:

    # passes: promote_variables, simplify     Run these, with the verifier. The result must fit the CHECK lines, which
    # CHECK: select %0, i32 3, i32 1          are those of LLVM's FileCheck.
    # through: plan_accesses                  Or run the target's whole pipeline, up to the first run of this pass.
    # launch: 1, 4, [i32([1, 2, 3, 4]), 2]    Launch the IR as it stands on each device: the grid, block and arguments.
    # expect: [[2, 4, 6, 8]]                  These are the array arguments afterwards.
"""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.options import Options
from filecheck.parser import Parser

from pumice.ir.parser import parse_program
from pumice.ir.printer import print_program
from pumice.ir.verifier import verify
from pumice.passes import pipeline
from pumice.passes.pipeline import targets
from pumice.source import Source

HERE = Path(__file__).parent
FILES = sorted(str(path.relative_to(HERE)) for path in HERE.rglob("*.ir"))
DTYPES = {f"{kind}{8 * size}": np.dtype(f"{kind}{size}").type for kind in "iuf" for size in (2, 4, 8)}
NAMES = {"np": np, "i8": np.int8, "u8": np.uint8, **DTYPES}


def directives(name, keyword):
    return re.findall(rf"^# {keyword}: (.*)", (HERE / name).read_text(), re.MULTILINE)


def passes_of(name):
    return [word for line in directives(name, "passes") for word in line.split(", ")]


class Reached(Exception):
    pass


def transformed(name):
    program = parse_program(Source.read(HERE / name))
    verify(program)
    if passes_of(name):
        pipeline.run([targets.all_passes()[word] for word in passes_of(name)], program, is_whole=False)
        return program
    (last,) = directives(name, "through")

    def stop(finished):
        if finished.step.name == last:
            raise Reached

    with suppress(Reached):
        pipeline.run(targets.remaining(program), program, stop)
        pytest.fail(f"{last} did not run")
    return program


@pytest.mark.parametrize("name", [name for name in FILES if passes_of(name) or directives(name, "through")])
def test_the_passes_give_the_expected_lines(name):
    text = print_program(transformed(name))
    options = Options(match_filename=str(HERE / name))
    assert Matcher(options, FInput(name, text), Parser.from_opts(options)).run() == 0, text


@pytest.mark.parametrize("name", [name for name in FILES if directives(name, "launch")])
def test_the_devices_give_the_expected_values(device, name):
    module = device.load(HERE / name)
    for launch, expected in zip(directives(name, "launch"), directives(name, "expect"), strict=True):
        grid, block, arguments = eval(launch, NAMES)
        module.kernel(module.kernel_names[0])(grid, block, arguments)
        arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
        for found, wanted in zip(arrays, eval(expected, NAMES), strict=True):
            np.testing.assert_array_equal(found, wanted)


def test_every_file_checks_something():
    for name in FILES:
        assert bool(passes_of(name) or directives(name, "through")) == ("CHECK" in (HERE / name).read_text()), name
        assert passes_of(name) or directives(name, "through") or directives(name, "launch"), name


def test_every_pass_has_a_file():
    named = {word for name in FILES for word in (*passes_of(name), *directives(name, "through"))}
    assert targets.all_passes().keys() - named == set()

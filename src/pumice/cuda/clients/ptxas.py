"""A stand-in for Triton's ptxas, which passes the PTX through. It runs as a script, and imports nothing of Pumice."""

import shutil
import sys


def ptxas(arguments: list[str]) -> None:
    if "--version" in arguments:
        print("Pumice's stand-in for ptxas\nCuda compilation tools, release 12.8, V12.8.0")
    else:
        source = next(argument for argument in arguments if argument.lower().endswith(".ptx"))
        shutil.copyfile(source, arguments[arguments.index("-o") + 1])


if __name__ == "__main__":
    ptxas(sys.argv[1:])

# PyCUDA comes only as source. This builds it without cuRAND, against Pumice's libcuda. nvcc must be on the path.
set -eu
cd "$(mktemp -d)"
trap 'rm -rf "$PWD"' EXIT
python -m pip download --quiet --disable-pip-version-check --no-deps --no-binary pycuda 'pycuda==2026.1'
tar --extract --strip-components 1 --file pycuda-*.tar.gz
printf '%s\n' 'CUDA_ENABLE_CURAND = False' 'CXXFLAGS = ["-O0", "-g0"]' > siteconf.py
pumice exec -- python -m pip install --quiet --disable-pip-version-check .

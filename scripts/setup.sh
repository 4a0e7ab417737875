# Sourced by demo and with-tools: makes .venv, with Pumice and the extra named by $1, and enters it.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
[ -x "$root/.venv/bin/python" ] || "${PYTHON:-python3}" -m venv "$root/.venv"
if ! cmp -s "$root/pyproject.toml" "$root/.venv/installed-$1"; then
  (cd "$root" && .venv/bin/python -m pip install --quiet --disable-pip-version-check --editable ".[$1]")
  cp "$root/pyproject.toml" "$root/.venv/installed-$1"
fi
export PATH="$root/.venv/bin:$PATH"

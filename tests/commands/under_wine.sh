#!/usr/bin/env bash
# Runs the Windows tests on conda-forge's Windows Python, under Wine, with grader from its wheel.
# It needs x86_64, micromamba, and Debian's wine and wine64. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/../.."
for tool in wine micromamba; do
  command -v $tool >/dev/null || { echo "Install $tool first." >&2; exit 1; }
done

version=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_python_version())')
home=${XDG_CACHE_HOME:-$HOME/.cache}/grader-windows-$version
export WINEPREFIX=$home/wine WINEDEBUG=-all LANG=C.UTF-8
# Or else Wine offers to fetch Mono and Gecko, and uses its own C library, which lacks what NumPy needs.
export WINEDLLOVERRIDES='mscoree,mshtml=;ucrtbase=n,b'
install() {
  .venv/bin/pip install --quiet --upgrade --target "$home/python/Lib/site-packages" \
    --platform win_amd64 --python-version $version --only-binary :all: "$@"
}

if [ ! -f "$home/python/python.exe" ]; then
  micromamba create --yes --quiet --prefix "$home/python" --platform win-64 \
    --channel conda-forge python=$version
  rm -rf "$home/python/lib"  # It holds a pip for Linux, and Wine would confuse it with Lib.
  rm -f "$home/python/DLLs/_wmi.pyd"  # It is optional, and Wine 8 aborts in it.
  # Workers write no bytecode, and without any they take seconds to start.
  .venv/bin/python -m compileall -qq -x '/(test|idlelib|lib2to3|site-packages)/' "$home/python/Lib"
  wine winecfg -v win10 </dev/null
fi

rm -rf "$home/wheel"
.venv/bin/python -m hatchling build --target wheel --directory "$home/wheel"
# pip reads markers as this machine, so what only Windows needs is asked for by name.
install "$home"/wheel/*.whl colorama tzdata

trap 'wineserver --kill || true' EXIT  # It fails if the server has already left.
# -P keeps the checkout from standing in for the wheel. Wine's Python needs pipes, not a terminal.
wine "$home/python/python.exe" -P -m pytest -p no:cacheprovider tests/commands/test_windows.py tests/commands/test_term.py "$@" \
  </dev/null 2>&1 | cat

#!/usr/bin/env bash
# Gradescope runs this once, as it builds the image.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
[ -f "$root/source/scheme.txt" ] || root=/autograder

usable='import ctypes, ensurepip, sys; ctypes.CDLL("libseccomp.so.2"); sys.exit(sys.version_info < (3, 11))'
find_python() {
  # The libraries are held to versions that are known to exist for the first of these.
  for python in python{{ python }} python3 python3.{14,13,12,11}; do
    "$python" -c "$usable" 2>/dev/null && return
  done
  return 1
}

if ! find_python; then
  # Beside the system's python3, which Gradescope itself needs.
  export DEBIAN_FRONTEND=noninteractive
  apt-get update
  apt-get install -y libseccomp2 python3-venv
  find_python || apt-get install -y python3.11 python3.11-venv
  find_python || { echo "grader needs Python 3.11 or later. Choose a newer base image." >&2; exit 1; }
fi

{% if packages %}
if ! dpkg -s {{ packages|join(" ") }} >/dev/null 2>&1; then
  apt-get update
  DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends {{ packages|join(" ") }}
fi
{% else %}
# If the scheme's commands need a compiler or an interpreter, install it here.
{% endif %}

"$python" -m venv "$root/venv"
"$root/venv/bin/python" -m pip install --quiet --prefer-binary -r "$root/source/requirements.txt"
# Outside source/, which is closed to the user that student code runs as.
cp -R "$root/source/runner" "$root/"
chmod -R a+rX "$root/venv" "$root/runner"
chmod go-rwx "$root/source"
PYTHONPATH="$root/runner" "$root/venv/bin/python" -P -X utf8 -m grader.authoring.bundle.autograder prepare "$root"

#!/bin/sh
# Install spaCy's English parser for the given Python. PyPI doesn't have it: it comes from
# conda-forge where micromamba is installed, and otherwise from spaCy's own releases.
set -eu
python=$1
parser=en_core_web_sm

installed() { "$python" -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$parser'))"; }

if ! installed && command -v micromamba >/dev/null; then
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    packages=$("$python" -c "import sysconfig; print(sysconfig.get_path('purelib'))")
    if micromamba create --quiet --yes --no-deps --prefix "$scratch/env" --channel conda-forge \
        "spacy-model-$parser=3.8"; then
        find "$scratch/env" -name "$parser*" -prune -exec cp -R {} "$packages" \;
    fi
fi
installed || "$python" -m spacy download "$parser"

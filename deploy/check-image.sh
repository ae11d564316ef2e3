#!/usr/bin/env bash
# Builds the Dockerfile with buildah, and runs a small LeNet study in the image as its own user.
# Needs root and buildah, but no Docker engine. Leaves nothing behind.
#
#   sudo deploy/check-image.sh [OPTION OF `buildah build`]...
set -euo pipefail
cd "$(dirname "$0")/.."

scratch=$(mktemp --directory --tmpdir lrsearch-image-XXXXXX)
trap 'rm -rf --one-file-system "$scratch"' EXIT
export BUILDAH_ISOLATION=chroot TMPDIR=$scratch

buildah() {
    command buildah --storage-driver vfs --root "$scratch/storage" --runroot "$scratch/run" "$@"
}

echo "== Building the image"
buildah build --tag localhost/lrsearch "$@" .
container=$(buildah from --pull-never localhost/lrsearch)

if buildah run "$container" -- pip show --quiet triton 2>/dev/null; then
    echo "== Compiling a Python extension in it, as Triton does"
    buildah run "$container" -- sh -ec '
        headers=$(python -c "import sysconfig; print(sysconfig.get_path(\"include\"))")
        echo "#include <Python.h>" | gcc -x c - -shared -fPIC -I "$headers" -o launcher.so'
fi

echo "== Running a study in it"
buildah run "$container" -- lrsearch run quick --workers 1 --trials 4 \
    --set training.epochs=2 --set 'schedules.families=["constant", "cosine"]' \
    --set confirm.finalists=1 --set confirm.seeds=2
# The page needs the templates, which are not Python and so are the likeliest to be left out.
buildah run "$container" -- lrsearch report quick
buildah run "$container" -- python -c '
import os, pathlib, torch, lrsearch

status, best = lrsearch.status("quick"), lrsearch.best("quick")
user = pathlib.Path("lrsearch.db").stat().st_uid
assert user == os.getuid() != 0, f"the study ran as user {user}"
assert status["trials_left"] == status["given_up"] == 0 and best.verdict, status
assert best.score > 0.7, f"LeNet did not learn: {best.accuracy}"
assert any(pathlib.Path.home().glob(".cache/lrsearch/kernels/**/*.nbc")), "no kernel was cached"
print(f"== Passed as user {user}, with torch {torch.__version__}: accuracy {best.score:.3f}")
'
echo "== The image unpacks to $(du --summarize --human-readable "$(buildah mount "$container")" | cut -f1)"

#!/usr/bin/env bash
# get.sh FOLDER: downloads and unpacks the packages that hold other people's kernels and compilers.
# Nothing is installed, and apt's lists for the experimental suite stay in the folder.
set -euo pipefail
mkdir -p "${1:?usage: get.sh FOLDER}"
cd "$1"

debian_packages=(libhipsparselt0 librocblas5 libhipblaslt1 libcomposable-kernel-dev
    libamdhip64-dev rocm-device-libs-22)
python_packages=(triton==3.9.0 flydsl==0.5.0 numpy==2.4.6 ml_dtypes==0.7.0 msgpack==1.2.4)

# A package is listed in debian/versions once it is whole.
get_debian() {
    rm -rf apt
    mkdir -p apt/{lists/partial,parts}
    touch apt/status
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]" \
        "${DEBIAN_MIRROR:-http://deb.debian.org/debian} experimental main" >apt/sources.list
    local apt=(apt-get -qq -o "Dir::Etc::sourcelist=$PWD/apt/sources.list"
        -o "Dir::Etc::sourceparts=$PWD/apt/parts" -o "Dir::State::lists=$PWD/apt/lists"
        -o "Dir::State::status=$PWD/apt/status" -o "Dir::Cache=$PWD/apt")
    "${apt[@]}" update --error-on=any
    (cd apt && "${apt[@]}" download "$@")
    mkdir -p debian
    for package in apt/*.deb; do
        # CK's convolutions and rocBLAS's host library are two thirds of the bytes.
        dpkg-deb --fsys-tarfile "$package" | tar -x -C debian --exclude='*.a' --exclude='*.so.*'
        dpkg-deb --show "$package" >>debian/versions
    done
    rm -r apt
}

get_python() {
    rm -rf python python.new
    python3 -m pip install -q --only-binary=:all: --target python.new "${python_packages[@]}"
    echo "${python_packages[*]}" >python.new/versions
    mv python.new python
}

missing=()
for name in "${debian_packages[@]}"; do
    grep -qsw "^$name" debian/versions || missing+=("$name")
done
((${#missing[@]} == 0)) || get_debian "${missing[@]}"
[[ $(cat python/versions 2>/dev/null) == "${python_packages[*]}" ]] || get_python

# FlyDSL looks for its linker and the device libraries in ROCm's layout.
mkdir -p rocm/amdgcn rocm/llvm/bin
ln -sfn "$PWD/debian/usr/lib/llvm-22/lib/clang/22/amdgcn/bitcode" rocm/amdgcn/bitcode
ln -sf "$(command -v ld.lld-22)" rocm/llvm/bin/ld.lld
cat debian/versions python/versions

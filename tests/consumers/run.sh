#!/usr/bin/env bash
# run.sh BUILD CONSUMER: builds one consumer in a temporary folder, against an installation that has
# been moved, and runs it under cksim. The consumers are the functions consume_*.
set -Eeuo pipefail
build=$(realpath "$1")
here=$(dirname "$(realpath "$0")")
checkout=$(realpath "$here/../..")
top=$(mktemp -d)
trap 'rm -rf "$top"' EXIT
trap 'echo "failed on line $LINENO: $BASH_COMMAND" >&2' ERR
export XDG_CACHE_HOME=$top/cache CKSIM_ARCH=gfx942
unset MAKEFLAGS DESTDIR LD_LIBRARY_PATH

fail() {
    echo "$*" >&2
    exit 1
}

use_installation() {
    meson install -C "$1" --no-rebuild --quiet --destdir "$top/staged"
    mv "$(dirname "$(find "$top/staged" -type d -name bin)")" "$top/prefix"
    library_folder=$(dirname "$(find "$top/prefix" -name libckrt.a)")
    export PATH=$top/prefix/bin:$PATH PKG_CONFIG_PATH=$library_folder/pkgconfig
    export LD_LIBRARY_PATH=$library_folder
}

enter_project() {
    mkdir "$top/my prójekt"
    cd "$top/my prójekt"
    cp -R "$here/plain_c/." .
    cp -R "$here/$1/." .
}

# A compiler that is named but missing, so that only embedded kernels can run.
run_with_no_compiler() {
    XDG_CACHE_HOME=$top/empty CKRT_COMPILER=$top/missing "$@"
}

holds_jit() {
    grep -q -e ckrt_compile -e nvrtcCompileProgram -e 'extern "C" __' "$@"
}

# A file's time must be able to differ from that of the last one written.
tick() {
    sleep 0.05
}

# check_rebuilds PROGRAM COMMAND...: the command builds, and does only what each edit calls for.
check_rebuilds() {
    local program=$1 said linked
    shift
    "$@"
    run_with_no_compiler "$program"
    linked=$(stat -c %y "$program")

    tick
    said=$("$@")
    [[ $said != *compiled* ]] || fail "ckgen ran with nothing changed: $said"

    echo '; a comment' >>llama.ini
    said=$("$@")
    [[ $said == *' 0 compiled'* ]] || fail "ckgen did not run, or compiled again: $said"
    [[ $(stat -c %y "$program") == "$linked" ]] || fail "linked again for a comment: $said"
    said=$("$@")
    [[ $said != *compiled* ]] || fail "ckgen keeps running after a comment: $said"

    tick
    touch "$ckgen_program"
    said=$("$@")
    [[ $said == *' 0 compiled'* ]] || fail "the depfile does not name ckgen itself: $said"

    tick
    echo 'tile = 32x64x32' >>llama.ini
    "$@"
    grep -q _32x64x32_ "$program" || fail "the program lacks the new kernel"
    run_with_no_compiler "$program"
}

consume_plain_c() {
    use_installation "$build"
    enter_project plain_c
    local flags
    read -ra flags <<<"-std=c11 -Wall -Wextra -Werror -Illama $(pkg-config --cflags --libs ckrt)"
    ckgen build llama.ini -o llama
    cc main.c llama/*.c "${flags[@]}" -lcksim -o simulated
    run_with_no_compiler ./simulated
    ! holds_jit simulated || fail "a built library brought a compiler driver or a source with it"

    # llama_code.c need not be listed.
    cc main.c llama/llama.c "${flags[@]}" -lcksim -o one_file
    run_with_no_compiler ./one_file

    # As built for a GPU, with the simulator slipped underneath.
    cc main.c llama/*.c "${flags[@]}" -lamdhip64 -o for_a_gpu
    LD_PRELOAD=$library_folder/libcksim.so run_with_no_compiler ./for_a_gpu

    # With sources alone, opening compiles them.
    ckgen llama.ini -o llama
    cc main.c llama/*.c "${flags[@]}" -lcksim -o from_source
    holds_jit from_source
    ! run_with_no_compiler ./from_source || fail "it ran with neither code nor a compiler"
    XDG_CACHE_HOME=$top/empty ./from_source
}

consume_experts() {
    use_installation "$build"
    enter_project experts
    local flags program
    read -ra flags <<<"-std=c11 -Wall -Wextra -Werror -Itiny $(pkg-config --cflags --libs ckrt)"
    ckgen build tiny.ini -o tiny
    for program in layer refusals; do
        cc $program.c tiny/*.c "${flags[@]}" -lcksim -lm -o $program
        CKRT_CHECK=1 run_with_no_compiler ./$program
    done
}

consume_make() {
    use_installation "$build"
    enter_project make
    check_rebuilds ./app make
}

consume_meson() {
    use_installation "$build"
    enter_project meson
    meson setup build
    check_rebuilds build/app ninja -C build
}

consume_cmake() {
    use_installation "$build"
    for generator in Ninja 'Unix Makefiles'; do
        enter_project cmake
        cmake -B build -G "$generator"
        check_rebuilds build/app cmake --build build
        cd "$top"
        rm -r "my prójekt"
    done
}

consume_vendored() {
    enter_project vendored
    "$build/ckgen" build left.ini --vendor -o left
    "$build/ckgen" build right.ini --vendor -o right
    "$build/ckgen" build left.ini --vendor -o "$PWD/left" --check
    local strict=(-Wall -Wextra -Wpedantic -Werror)
    cc -std=c11 "${strict[@]}" -c left/*.c
    clang-22 "${strict[@]}" -c right/*.c
    ! nm -g --defined-only left*.o | grep -v 'left' | grep . || fail "those names would clash"
    ! holds_jit left/*.c left*.o || fail "a built folder holds a compiler driver or a source"
    ar rc libboth.a left*.o right*.o
    c++ -Wall -Wextra -Werror main.cpp libboth.a -ldl -pthread -L"$build/runtime/sim" -lcksim -o app
    LD_LIBRARY_PATH=$build/runtime/sim run_with_no_compiler ./app
}

# ROCm 5.2's hipRTC, which lies in its runtime's library, crashes if two threads compile at once.
consume_threads() {
    enter_project vendored
    for side in left right; do
        sed -i 's/gfx942/gfx90a/; s/^shapes.*/tile = 32x32x32\nfallback = no/' $side.ini
        "$build/ckgen" $side.ini --vendor -o $side
    done
    if [[ $(cc -print-file-name=libamdhip64.so.5) != /* ]]; then
        echo "skipped: there is no libamdhip64.so.5"
        exit 77
    fi
    cc threads.c left/*.c right/*.c -ldl -pthread -o app
    for round in 1 2 3; do
        XDG_CACHE_HOME=$top/$round CKSIM_ARCH=gfx90a CKRT_DRIVER=$build/runtime/sim/libcksim.so \
            CKRT_COMPILER=libamdhip64.so.5 ./app
    done
}

# The workflow's own commands, as its runners would give them.
consume_workflow() {
    use_installation "$build"
    enter_project sweep
    for shard in 1 2 3; do
        CONFIG=matrix.ini SHARD=$shard SHARDS=3 sh -ec "$(grep -o 'ckgen verify .*' sweep.yml)"
    done
    sh -ec "$(grep -o 'ckgen merge .*' sweep.yml)"
    grep -q 'tests="8" failures="0" errors="0" skipped="2"' report.xml
}

consume_slurm() {
    use_installation "$build"
    enter_project sweep
    ./with_slurm.sh ./on_slurm.sh
}

# The working tree as a repository of its own, whether or not it is one.
make_repository() {
    mkdir "$top/repository"
    tar -C "$checkout" -c --anchored --exclude='./build' --exclude='./build-*' --exclude=./.git . |
        tar -C "$top/repository" -x
    git -C "$top/repository" init -q
    git -C "$top/repository" add -A
    git -C "$top/repository" -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm copy
}

consume_archive() {
    make_repository
    meson setup "$top/repository" "$top/for-dist" -Dtests=disabled
    meson dist -C "$top/for-dist" --no-tests --formats gztar
    tar -C "$top" -xf "$top"/for-dist/meson-dist/ckgen-*.tar.gz
    rm -rf "$top/repository" "$top/for-dist"
    meson setup "$top"/ckgen-*/ "$top/built" --buildtype=plain -Dtests=disabled -Dsim=disabled
    ninja -C "$top/built"
    use_installation "$top/built"
    rm -rf "$top"/ckgen-* "$top/built"
    grep -q 'depfile' "$top/prefix/share/man/man1/ckgen.1"
    ! groff -man -ww -z "$top/prefix/share/man/man1/ckgen.1" 2>&1 | grep . || fail "bad roff"
    "$(pkg-config --variable=ckgen ckrt)" --version

    enter_project make
    LD_LIBRARY_PATH=$build/runtime/sim
    make LDLIBS="$(pkg-config --libs ckrt) -L$LD_LIBRARY_PATH -lcksim"
    run_with_no_compiler ./app
}

consume_subproject() {
    make_repository
    enter_project meson
    mkdir subprojects
    printf '%s\n' '[wrap-git]' "url = file://$top/repository" 'revision = HEAD' '[provide]' \
        'dependency_names = ckrt, cksim' 'program_names = ckgen' >subprojects/ckgen.wrap
    meson setup build --buildtype=plain --wrap-mode=forcefallback
    rm -rf "$top/repository"
    ninja -C build app
    run_with_no_compiler build/app
}

ckgen_program=$top/prefix/bin/ckgen
"consume_$2"

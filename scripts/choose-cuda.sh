#!/bin/sh
# choose-cuda.sh PURPOSE: chooses the nvcc and the compute capabilities for mk/cuda.mk.
#
# PURPOSE    with a GPU in this machine    with none
# here       that GPU                      no CUDA, or the oldest generation if CUDA is required
# any        that GPU                      every generation
# package    every generation              every generation
#
# It reads make's CUDA, NVCC, CUDA_ARCHS and CUDA_ROOTS from the environment, and prints one line:
# "cuda", "cpu" or "error"; the nvcc; the capabilities with commas between; and a remark, if any.
# A field that does not apply is "-".
set -eu

purpose=$1
required=${CUDA:-}${NVCC:-}
oldest_release=11.8 # The first with both __grid_constant__ and Hopper.
oldest_arch=75

answer() {
    echo "$*"
    exit
}

without_cuda() {
    [ -z "$required" ] || answer error - - "Cannot build with CUDA: $1. CUDA=0 builds for the CPU"
    answer cpu - - "Building for the CPU only: $1."
}

# $nvcc may be a command with options, such as "nvcc -ccbin g++-12".
run_nvcc() {
    eval "$nvcc \"\$@\""
}

# Prints why $nvcc cannot build blurd, or nothing if it can.
find_fault() {
    release=$(run_nvcc --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
    if [ -z "$release" ]; then
        echo "$nvcc does not run, or is not nvcc"
    elif ! printf '%s\n' "$oldest_release" "$release" | sort -CV; then
        echo "$nvcc is CUDA $release, and blurd needs $oldest_release or newer"
    # This finds missing headers and a g++ that nvcc refuses. If there is no g++ yet, make installs
    # it and asks again.
    elif command -v g++ >/dev/null && ! said=$(run_nvcc -E -x cu /dev/null 2>&1 >/dev/null); then
        echo "$nvcc fails on an empty file: $(echo "$said" | grep -m 1 -iE 'error|fatal')"
    fi
}

# The capabilities that $nvcc and blurd both support, in rising order.
known_archs() {
    run_nvcc --list-gpu-code | sed -n 's/^sm_\([0-9]*\)$/\1/p' | sort -nu | awk "\$1 >= $oldest_arch"
}

# Machine code for X.y also runs on X.z if z > y, so the lowest of each major version is enough.
# NVIDIA does not promise that for its Arm boards, Jetson Orin (8.7) and Thor (10.1 in CUDA 12).
every_generation() {
    echo "$known" | awk -v machine="$(uname -m)" \
        '!seen[int($1 / 10)]++ || (machine == "aarch64" && ($1 == 87 || $1 == 101))'
}

# Sets $archs for $nvcc. Sets $lacking to a wanted capability for which it has no machine code.
choose_archs() {
    known=$(known_archs)
    archs='' lacking=''
    if [ -n "${CUDA_ARCHS:-}" ]; then
        archs=$CUDA_ARCHS
        for arch in $archs; do
            run_nvcc --list-gpu-code | grep -qx "sm_${arch%[af]}" || lacking=$arch
        done
    elif [ -n "$cards" ]; then
        for card in $cards; do
            nearest=$(echo "$known" | awk "\$1 <= $card" | tail -n 1)
            [ $((nearest / 10)) -eq $((card / 10)) ] || lacking=$card
            archs="$archs $nearest"
        done
        archs=$(echo "$archs" | xargs -n 1 | sort -nu)
    elif [ "$purpose" = here ]; then
        archs=$oldest_arch
    else
        archs=$(every_generation)
    fi
    archs=$(echo "$archs" | xargs | tr ' ' ,)
}

candidates() {
    if [ -n "${NVCC:-}" ]; then
        echo "$NVCC"
        return
    fi
    command -v nvcc || true
    for root in ${CUDA_ROOTS:-}; do
        [ ! -x "$root/bin/nvcc" ] || echo "$root/bin/nvcc"
    done
}

found=$(candidates | awk '!seen[$0]++')
if [ -z "$found" ]; then
    [ -n "$required" ] || answer cpu - -
    without_cuda "there is no nvcc on PATH or in a toolkit's usual folder, and NVCC names none"
fi

cards=
if [ "$purpose" != package ] && [ -z "${CUDA_ARCHS:-}" ]; then
    cards=$(timeout 30 nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
        sed -n 's/^\([0-9]*\)\.\([0-9]\)$/\1\2/p')
    why="nvidia-smi reports no GPU"
    [ -z "$cards" ] || why="the GPU is older than Turing"
    cards=$(echo "$cards" | awk "\$1 + 0 >= $oldest_arch")
    if [ -z "$cards$required" ] && [ "$purpose" = here ]; then
        without_cuda "$why. CUDA=1 builds the kernels anyway"
    fi
fi

# The first nvcc that has all the machine code wins. Failing that, the first that works at all.
faults='' second_best=''
while read -r nvcc; do
    fault=$(find_fault </dev/null)
    if [ -n "$fault" ]; then
        faults="${faults:+$faults; }$fault"
        continue
    fi
    choose_archs </dev/null
    choice="cuda ${nvcc%% *} $archs"
    if [ -z "$lacking" ]; then
        answer "$choice" "${faults:+Using $nvcc: $faults.}"
    elif [ -n "${CUDA_ARCHS:-}" ]; then
        : "${second_best:=error - - CUDA_ARCHS has $lacking, which $nvcc does not know}"
    else
        : "${second_best:=$choice $nvcc is older than the GPU (sm_$lacking), so the driver will compile the kernels at start.}"
    fi
    faults="${faults:+$faults; }$nvcc does not know sm_$lacking"
done <<END
$found
END
[ -z "$second_best" ] || answer "$second_best"
without_cuda "$faults"

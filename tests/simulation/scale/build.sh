# shellcheck shell=bash
# build.sh: builds the model of many CPUs from a copy of the library, with the simulator's
# stand-ins. Source it after tools/lib/stage.sh.
source tests/simulation/build.sh

# build_model: brings $model/scale up to date. Only gcc is used, so that the figures do not vary.
model=${builds:?}/scale
build_model() {
    local digest compile flags=(-DSIMULATOR_HAS_PRICES -DMEMORY_FACTOR=16)
    local charged=(-O1 -fsanitize=thread --param tsan-instrument-func-entry-exit=0)
    need_packages gcc libc6-dev binutils
    digest=$(find include lib tests/simulation -type f -exec cksum {} + | sort | cksum)
    [[ ! -e $model/digest || $(<"$model/digest") != "$digest" ]] || return 0
    copy_library "$(fresh_directory scale)"
    CC=gcc compile_library "$model" "${flags[@]}" "${charged[@]}" &
    compile=(gcc "${simulation_flags[@]}" "${flags[@]}" -I"$model/include" -I"$model/lib")
    quietly "${compile[@]}" "${charged[@]}" -include simulator/prelude.h \
        -c tests/simulation/scale/shapes.c -o "$model/shapes.o"
    quietly "${compile[@]}" -O2 -r -nostdlib -o "$model/model.o" \
        tests/simulation/scale/{caches,figures,graph_shapes,kernel,main,model_host,threads}.c \
        tests/simulation/simulator/{events,heap,placement,platform,stacks}.c \
        "$model"/lib/platform/{coroutine,sanitizer}.c
    wait $!
    quietly gcc -no-pie "$model"/{library,shapes,model}.o -o "$model/scale"
    echo "$digest" >"$model/digest"
}

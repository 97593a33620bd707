add_executable(rigfit_gpu_peers gpu/peers.cpp gpu/scorecard.cpp gpu/targets.cpp gpu/gemm.cpp)
target_link_libraries(rigfit_gpu_peers PRIVATE rigfit_full)
target_link_options(rigfit_gpu_peers PRIVATE ${RIGFIT_SELF_CONTAINED})

add_executable(rigfit_bench_resolve resolve.cpp)
target_link_libraries(rigfit_bench_resolve PRIVATE rigfit::core)

# The second is the same program without rigfit, for its size.
add_executable(rigfit_bench_start start.cpp)
target_link_libraries(rigfit_bench_start PRIVATE rigfit::core)
add_executable(rigfit_bench_start_without start.cpp)
target_compile_definitions(rigfit_bench_start_without PRIVATE WITHOUT_RIGFIT)

# The conformance suite as scripts/gpu-check packs it. The installed GoogleTest is built for this machine's glibc.
rigfit_build_gtest()
add_executable(rigfit_conformance ../backends/conformance_test.cpp ../backends/gemm_products.cpp)
target_link_libraries(rigfit_conformance PRIVATE rigfit_full rigfit_gtest)
target_link_options(rigfit_conformance PRIVATE ${RIGFIT_SELF_CONTAINED})

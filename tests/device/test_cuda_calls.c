#include "bench/peer.h"
#include "same_call.h"
#include "support.h"

#include <cublasLt.h>
#include <cuda.h>
#include <dlfcn.h>
#include <string.h>

#define SPELL(name) #name

static void the_driver_rows_match_the_header(void **state) {
    (void)state;
    typedef CUdeviceptr HeaderAddress;
    _Static_assert(sizeof(HeaderAddress) == sizeof(DeviceAddress), "an address is a pointer");
#define DeviceAddress HeaderAddress
#define CHECK_TYPE(name, optional, hip, cuda, parameters) SAME_CALL(cuda, int, parameters)
    DRIVER_CALLS(CHECK_TYPE)
#undef DeviceAddress
    /* cuda.h renames a call that has a newer version. Only the newer cuEventElapsedTime is not
     * needed, and drivers before CUDA 12.8 lack it. */
#define CHECK_NAME(name, optional, hip, cuda, parameters) \
    assert_true(strcmp(#cuda, SPELL(cuda)) == 0 || strcmp(#name, "elapsed_ms") == 0);
    DRIVER_CALLS(CHECK_NAME)
    assert_int_equal(DRIVER_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY);
    assert_int_equal(DRIVER_NOT_READY, CUDA_ERROR_NOT_READY);
    assert_int_equal(DRIVER_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED);
}

static void *open_or_skip(const char *path) {
    void *library = dlopen(path, RTLD_LAZY);
    if (!library) {
        print_message("skipped: %s\n", dlerror());
        skip();
    }
    return library;
}

static void the_stub_driver_exports_every_row(void **state) {
    (void)state;
    void *stub = open_or_skip(CUDA_ROOT "/lib64/stubs/libcuda.so");
#define CHECK_EXPORT(name, optional, hip, cuda, parameters) assert_non_null(dlsym(stub, #cuda));
    DRIVER_CALLS(CHECK_EXPORT)
}

static void cublaslt_matches_its_header(void **state) {
    (void)state;
#define CHECK_LT(name, symbol, Result, parameters) SAME_CALL(cublasLt##symbol, Result, parameters)
    LT_CALLS(CHECK_LT)
    SAME_CALL(cublasLtGetVersion, size_t, (void))
    const LtNumbers *numbers = peer_cublaslt.numbers;
    const int64_t pairs[][2] = {
        {LT_F64, CUDA_R_64F},
        {LT_F32, CUDA_R_32F},
        {LT_F16, CUDA_R_16F},
        {LT_BF16, CUDA_R_16BF},
        {LT_I8, CUDA_R_8I},
        {LT_I32, CUDA_R_32I},
        {LT_E4M3, CUDA_R_8F_E4M3},
        {LT_E5M2, CUDA_R_8F_E5M2},
        {numbers->compute_f32, CUBLAS_COMPUTE_32F},
        {numbers->compute_f64, CUBLAS_COMPUTE_64F},
        {numbers->compute_i32, CUBLAS_COMPUTE_32I},
        {numbers->compute_tf32, CUBLAS_COMPUTE_32F_FAST_TF32},
        {numbers->transposes[0], CUBLASLT_MATMUL_DESC_TRANSA},
        {numbers->transposes[1], CUBLASLT_MATMUL_DESC_TRANSB},
        {LT_MOST_WORKSPACE, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES},
        {numbers->batch_count, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT},
        {numbers->batch_stride, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET},
        {numbers->scales, CUBLASLT_MATMUL_DESC_A_SCALE_POINTER},
        {numbers->scales + 1, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER},
#if CUBLAS_VERSION >= 120900
        {LT_SCALE_MODE, CUBLASLT_MATMUL_DESC_A_SCALE_MODE},
        {LT_SCALE_MODE + 1, CUBLASLT_MATMUL_DESC_B_SCALE_MODE},
        {LT_CHANNELS, CUBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F},
        {LT_ROW_BLOCKS, CUBLASLT_MATMUL_MATRIX_SCALE_VEC128_32F},
        {LT_BLOCKS, CUBLASLT_MATMUL_MATRIX_SCALE_BLK128x128_32F},
#endif
        {numbers->plain, CUBLAS_OP_N},
        {numbers->transposed, CUBLAS_OP_T},
        {(int64_t)numbers->choice_bytes, sizeof(cublasLtMatmulHeuristicResult_t)},
        {0, offsetof(cublasLtMatmulHeuristicResult_t, algo)},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); ++i) {
        assert_int_equal(pairs[i][0], pairs[i][1]);
    }
}

/* With no handle, the heuristic is the first call that must fail. */
static void the_real_library_takes_our_descriptions(void **state) {
    (void)state;
    void *library = open_or_skip(CUDA_ROOT "/lib64/libcublasLt.so");
    Peer peer = {.library = &peer_cublaslt};
#define BIND(name, symbol, Result, parameters)                    \
    *(void **)&peer.lt.name = dlsym(library, "cublasLt" #symbol); \
    assert_non_null(peer.lt.name);
    LT_CALLS(BIND)
    Arena arena = {0};
    const Problem problem = *support_operation(&arena, "sm_90a", "type = bf16")->problem;
    const ckrt_problem call = {.extent = {16, 32, 64},
                               .tensors = {{.ld = 64}, {.ld = 64}, {.ld = 32}}};
    PeerProblem prepared = {.peer = &peer, .problem = &problem, .call = &call};
    assert_int_equal(peer_prepare(&prepared), CKRT_DRIVER_FAILED);
    assert_says(ckrt_last_error(), "cannot find an algorithm");
    peer_forget(&prepared);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_driver_rows_match_the_header),
        cmocka_unit_test(the_stub_driver_exports_every_row),
        cmocka_unit_test(cublaslt_matches_its_header),
        cmocka_unit_test(the_real_library_takes_our_descriptions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

// One instance of a GEMM of Composable Kernel, with CK's own host code to check and launch it.
// ck_gemms.py defines OPERAND_TYPE, C_TYPE, A_LAYOUT, XDL_SIDE and PIPELINE.
#include "ck/ck.hpp"
#include "ck/tensor_operation/gpu/device/impl/device_gemm_xdl_cshuffle_v3.hpp"
#include "ck/tensor_operation/gpu/element/element_wise_operation.hpp"

using namespace ck;
using namespace ck::tensor_operation::device;
using Operand = OPERAND_TYPE;
using Row = tensor_layout::gemm::RowMajor;
using Column = tensor_layout::gemm::ColumnMajor;
using Identity = tensor_operation::element_wise::PassThrough;

constexpr index_t threads = 256, tile = 64, access = 16 / sizeof(Operand), tile_k = 8 * access;
constexpr bool k_major = is_same_v<A_LAYOUT, Row>;
using Loaders = Sequence<8, 32, 1>;
using AlongK = Sequence<1, 0, 2>;
using AOrder = std::conditional_t<k_major, AlongK, Sequence<0, 2, 1>>;

using Gemm = DeviceGemm_Xdl_CShuffleV3<
    A_LAYOUT, Column, Row, Operand, Operand, C_TYPE, float, C_TYPE,
    Identity, Identity, Identity, GemmSpecialization::MNKPadding,
    threads, tile, tile, tile_k, access, access,
    XDL_SIDE, XDL_SIDE, tile / 2 / XDL_SIDE, tile / 2 / XDL_SIDE,
    Loaders, AOrder, AOrder, k_major ? 2 : 1, k_major ? access : 2, access, false, // A to LDS
    Loaders, AlongK, AlongK, 2, access, access, false,                             // B to LDS
    1, 1, Sequence<1, 32, 1, 8>, 4,                                                // CShuffle
    BlockGemmPipelineScheduler::Intrawave, BlockGemmPipelineVersion::PIPELINE, Operand, Operand>;

// Returns 0, or -1 if CK refuses the problem, or HIP's error.
extern "C" int gemm(const Operand *a, const Operand *b, C_TYPE *c, int m, int n, int k, int splits) {
    const auto problem = Gemm::MakeArgument(a, b, c, m, n, k, k_major ? k : m, k, n, splits,
                                            Identity{}, Identity{}, Identity{});
    if (!Gemm::IsSupportedArgument(problem)) {
        return -1;
    }
    try {
        Gemm::MakeInvoker().Run(problem);
    } catch (const std::runtime_error &) {
        return hipErrorLaunchFailure;
    }
    return hipDeviceSynchronize();
}

/* RDNA's names for the instructions that it shares with CDNA, or that are another row under a
 * second name. What only RDNA has lies in the table of its kind. */
#include "core/error.h"
#include "isa/inst.h"

/* clang-format off */
#define WIDTHS(name, row) {name "32", row "32"}, {name "64", row "64"}
#define FLOATS(name, row) {name "_f16", row "_f16"}, {name "_f32", row "_f32"}
#define SCALAR(name) FLOATS("s_" name, "v_" name)
#define SCALAR_TEST(name) SCALAR("cmp_" name)
#define PSEUDO_SCALAR(name) FLOATS("v_s_" name, "v_" name)
#define NUMBER(name) FLOATS(name "_num", name)
#define DUAL(name, row) {"v_dual_" name, "v_" row}
#define SAME_DUAL(name) DUAL(name, name)

#define SCALAR_LOADS(name, row) {"s_load_" name, "s_load_" row}, {"s_buffer_load_" name, "s_buffer_load_" row}

#define LOAD(family, name, row) {family "_load_" name, family "_load_" row}
#define STORE(family, name, row) {family "_store_" name, family "_store_" row}
#define BOTH(family, name, row) LOAD(family, name, row), STORE(family, name, row)
#define BYTE_LOADS(family, name, row) \
    LOAD(family, name, row), LOAD(family, "d16_" name, row "_d16"), LOAD(family, "d16_hi_" name, row "_d16_hi")
#define MOVES(family)                                                                           \
    BOTH(family, "b32", "dword"), BOTH(family, "b64", "dwordx2"), BOTH(family, "b96", "dwordx3"), \
    BOTH(family, "b128", "dwordx4"), BOTH(family, "d16_hi_b16", "short_d16_hi"),                \
    BYTE_LOADS(family, "u8", "ubyte"), BYTE_LOADS(family, "i8", "sbyte"),                       \
    LOAD(family, "u16", "ushort"), LOAD(family, "i16", "sshort"),                               \
    LOAD(family, "d16_b16", "short_d16"), STORE(family, "b16", "short"),                        \
    STORE(family, "b8", "byte"), STORE(family, "d16_hi_b8", "byte_d16_hi")

#define ATOMIC(family, name, row) {family "_atomic_" name, family "_atomic_" row}
#define ATOMIC_WIDTHS(family, name, row) ATOMIC(family, name "32", row), ATOMIC(family, name "64", row "_x2")
#define ATOMICS(family)                                                                   \
    ATOMIC_WIDTHS(family, "swap_b", "swap"), ATOMIC_WIDTHS(family, "cmpswap_b", "cmpswap"), \
    ATOMIC_WIDTHS(family, "add_u", "add"), ATOMIC_WIDTHS(family, "sub_u", "sub"),         \
    ATOMIC_WIDTHS(family, "min_u", "umin"), ATOMIC_WIDTHS(family, "max_u", "umax"),       \
    ATOMIC_WIDTHS(family, "min_i", "smin"), ATOMIC_WIDTHS(family, "max_i", "smax"),       \
    ATOMIC_WIDTHS(family, "and_b", "and"), ATOMIC_WIDTHS(family, "or_b", "or"),           \
    ATOMIC_WIDTHS(family, "xor_b", "xor"), ATOMIC_WIDTHS(family, "inc_u", "inc"),         \
    ATOMIC_WIDTHS(family, "dec_u", "dec"), ATOMIC(family, "csub_u32", "sub_clamp_u32"),   \
    ATOMIC(family, "min_num_f32", "min_f32"), ATOMIC(family, "max_num_f32", "max_f32")

#define LDS_LOAD(name) {"ds_load_" name, "ds_read_" name}
#define LDS_STORE(name) {"ds_store_" name, "ds_write_" name}
#define LDS_BOTH(name) LDS_LOAD(name), LDS_STORE(name)
#define LDS_NARROW(name) LDS_LOAD(name), LDS_LOAD(name "_d16"), LDS_LOAD(name "_d16_hi")
#define LDS_PAIRS(name, row) \
    WIDTHS("ds_" name "_2addr_b", "ds_" row "2_b"), WIDTHS("ds_" name "_2addr_stride64_b", "ds_" row "2st64_b")
#define LDS_NUMBER(name) WIDTHS(name "_num_f", name "_f"), WIDTHS(name "_num_rtn_f", name "_rtn_f")

const sim_alias sim_aliases[] = {
    {"s_wait_alu", "s_waitcnt_depctr"},
    {"s_add_co_u32", "s_add_u32"}, {"s_add_co_i32", "s_add_i32"}, {"s_add_co_ci_u32", "s_addc_u32"},
    {"s_sub_co_u32", "s_sub_u32"}, {"s_sub_co_i32", "s_sub_i32"}, {"s_sub_co_ci_u32", "s_subb_u32"},
    {"s_addk_co_i32", "s_addk_i32"},
    {"s_cls_i32", "s_flbit_i32"}, {"s_cls_i32_i64", "s_flbit_i32_i64"},
    WIDTHS("s_clz_i32_u", "s_flbit_i32_b"), WIDTHS("s_ctz_i32_b", "s_ff1_i32_b"),
    WIDTHS("s_and_not1_b", "s_andn2_b"), WIDTHS("s_or_not1_b", "s_orn2_b"),
    WIDTHS("s_and_not0_saveexec_b", "s_andn1_saveexec_b"), WIDTHS("s_or_not0_saveexec_b", "s_orn1_saveexec_b"),
    WIDTHS("s_and_not1_saveexec_b", "s_andn2_saveexec_b"), WIDTHS("s_or_not1_saveexec_b", "s_orn2_saveexec_b"),
    WIDTHS("s_and_not0_wrexec_b", "s_andn1_wrexec_b"), WIDTHS("s_and_not1_wrexec_b", "s_andn2_wrexec_b"),

    SCALAR("add"), SCALAR("sub"), SCALAR("mul"), SCALAR("fmac"), SCALAR("min"), SCALAR("max"),
    SCALAR("minimum"), SCALAR("maximum"), FLOATS("s_min_num", "v_min"), FLOATS("s_max_num", "v_max"),
    SCALAR("ceil"), SCALAR("floor"), SCALAR("trunc"), SCALAR("rndne"),
    {"s_fmaak_f32", "v_fmaak_f32"}, {"s_fmamk_f32", "v_fmamk_f32"},
    {"s_cvt_i32_f32", "v_cvt_i32_f32"}, {"s_cvt_u32_f32", "v_cvt_u32_f32"},
    {"s_cvt_f32_i32", "v_cvt_f32_i32"}, {"s_cvt_f32_u32", "v_cvt_f32_u32"},
    {"s_cvt_f16_f32", "v_cvt_f16_f32"}, {"s_cvt_f32_f16", "v_cvt_f32_f16"},
    {"s_cvt_pk_rtz_f16_f32", "v_cvt_pkrtz_f16_f32"},
    {"s_cvt_hi_f32_f16", "s_cvt_hi_f32_f16"}, /* its row is written as a vector one */
    SCALAR_TEST("lt"), SCALAR_TEST("eq"), SCALAR_TEST("le"), SCALAR_TEST("gt"), SCALAR_TEST("lg"),
    SCALAR_TEST("ge"), SCALAR_TEST("o"), SCALAR_TEST("u"), SCALAR_TEST("nge"), SCALAR_TEST("nlg"),
    SCALAR_TEST("ngt"), SCALAR_TEST("nle"), SCALAR_TEST("neq"), SCALAR_TEST("nlt"),
    PSEUDO_SCALAR("exp"), PSEUDO_SCALAR("log"), PSEUDO_SCALAR("rcp"), PSEUDO_SCALAR("rsq"),
    PSEUDO_SCALAR("sqrt"),

    SCALAR_LOADS("b32", "dword"), SCALAR_LOADS("b64", "dwordx2"), SCALAR_LOADS("b96", "dwordx4"),
    SCALAR_LOADS("b128", "dwordx4"), SCALAR_LOADS("b256", "dwordx8"), SCALAR_LOADS("b512", "dwordx16"),
    {"s_gl1_inv", "s_dcache_inv"},

    {"v_add_nc_u32", "v_add_u32"}, {"v_sub_nc_u32", "v_sub_u32"}, {"v_subrev_nc_u32", "v_subrev_u32"},
    {"v_add_nc_i32", "v_add_i32"}, {"v_sub_nc_i32", "v_sub_i32"},
    {"v_add_nc_u16", "v_add_u16"}, {"v_sub_nc_u16", "v_sub_u16"},
    {"v_add_nc_i16", "v_add_i16"}, {"v_sub_nc_i16", "v_sub_i16"},
    {"v_add_co_ci_u32", "v_addc_co_u32"}, {"v_sub_co_ci_u32", "v_subb_co_u32"},
    {"v_subrev_co_ci_u32", "v_subbrev_co_u32"},
    {"v_mad_co_u64_u32", "v_mad_u64_u32"}, {"v_mad_co_i64_i32", "v_mad_i64_i32"},
    {"v_clz_i32_u32", "v_ffbh_u32"}, {"v_cls_i32", "v_ffbh_i32"}, {"v_ctz_i32_b32", "v_ffbl_b32"},
    {"v_mul_dx9_zero_f32", "v_mul_legacy_f32"}, {"v_dot2acc_f32_f16", "v_dot2c_f32_f16"},
    {"v_fmaak_f16", "v_fma_f16"}, {"v_fmamk_f16", "v_fma_f16"},
    NUMBER("v_min"), NUMBER("v_max"), NUMBER("v_min3"), NUMBER("v_max3"), NUMBER("v_med3"),
    NUMBER("v_minmax"), NUMBER("v_maxmin"),
    {"v_min_num_f64", "v_min_f64"}, {"v_max_num_f64", "v_max_f64"},
    {"v_pk_min_num_f16", "v_pk_min_f16"}, {"v_pk_max_num_f16", "v_pk_max_f16"},
    FLOATS("v_cmp_t", "v_cmp_tru"), {"v_cmp_t_f64", "v_cmp_tru_f64"},
    FLOATS("v_cmpx_t", "v_cmpx_tru"), {"v_cmpx_t_f64", "v_cmpx_tru_f64"},
    {"v_cvt_floor_i32_f32", "v_cvt_flr_i32_f32"}, {"v_cvt_nearest_i32_f32", "v_cvt_rpi_i32_f32"},
    {"v_cvt_pk_rtz_f16_f32", "v_cvt_pkrtz_f16_f32"},
    FLOATS("v_cvt_pk_norm_i16", "v_cvt_pknorm_i16"), FLOATS("v_cvt_pk_norm_u16", "v_cvt_pknorm_u16"),

    SAME_DUAL("fmac_f32"), SAME_DUAL("fmaak_f32"), SAME_DUAL("fmamk_f32"), SAME_DUAL("mul_f32"),
    SAME_DUAL("add_f32"), SAME_DUAL("sub_f32"), SAME_DUAL("subrev_f32"), SAME_DUAL("mov_b32"),
    SAME_DUAL("cndmask_b32"), SAME_DUAL("max_f32"), SAME_DUAL("min_f32"), SAME_DUAL("and_b32"),
    SAME_DUAL("lshlrev_b32"), DUAL("add_nc_u32", "add_u32"), DUAL("mul_dx9_zero_f32", "mul_legacy_f32"),
    DUAL("max_num_f32", "max_f32"), DUAL("min_num_f32", "min_f32"),
    DUAL("dot2acc_f32_f16", "dot2c_f32_f16"), DUAL("dot2acc_f32_bf16", "dot2c_f32_bf16"),

    LDS_BOTH("b32"), LDS_BOTH("b64"), LDS_BOTH("b96"), LDS_BOTH("b128"),
    LDS_NARROW("u8"), LDS_NARROW("i8"), LDS_NARROW("u16"), LDS_LOAD("i16"),
    LDS_STORE("b8"), LDS_STORE("b8_d16_hi"), LDS_STORE("b16"), LDS_STORE("b16_d16_hi"),
    LDS_PAIRS("load", "read"), LDS_PAIRS("store", "write"),
    WIDTHS("ds_cmpstore_b", "ds_cmpst_b"), WIDTHS("ds_cmpstore_rtn_b", "ds_cmpst_rtn_b"),
    WIDTHS("ds_storexchg_rtn_b", "ds_wrxchg_rtn_b"), LDS_NUMBER("ds_min"), LDS_NUMBER("ds_max"),

    MOVES("buffer"), MOVES("global"), MOVES("flat"), MOVES("scratch"),
    ATOMICS("buffer"), ATOMICS("global"), ATOMICS("flat"),
    {0},
};
/* clang-format on */

_Static_assert(SIM_COUNT(sim_aliases) <= SIM_MAX_ALIASES, "isa/opcodes.c has room for each");

/* Included before a kernel, this makes its first thread lose one element of one f16 operand, once. */
static __attribute__((device)) int multiplies;

template <class Operand> static __attribute__((device)) Operand drop_once(Operand operand) {
    if (__builtin_amdgcn_workitem_id_x() == 0 && ++multiplies == 37) {
        operand[0] = 0;
    }
    return operand;
}

#define __builtin_amdgcn_mfma_f32_16x16x16f16(a, ...) \
    __builtin_amdgcn_mfma_f32_16x16x16f16(drop_once(a), __VA_ARGS__)

@# A kernel that applies each step of an epilogue, on its own, to x and y.
@takes dialect, real, steps
@import "arch/${dialect}_numbers.tpl"
@import "epilogue/steps.tpl"
@if dialect == "cuda"
    #define DEVICE __device__ __forceinline__
    #define INDEX (blockIdx.x * 64 + threadIdx.x)
@else
    #define DEVICE __attribute__((device, always_inline)) inline
    #define INDEX (__builtin_amdgcn_workgroup_id_x() * 64 + __builtin_amdgcn_workitem_id_x())
@end
using u32 = unsigned int;
using u64 = unsigned long long;
using Real = ${real.name == "f64" ? "double" : "float"};
template <class To, class From> DEVICE To bit_cast(From from) {
    union { From from; To to; } both = {from};
    return both.to;
}

@call epilogue_steps()

extern "C" __attribute__((global)) void sweep(Real *data, u32 count) {
    const Real x = data[INDEX], y = data[count + INDEX];
    @for step in steps
        data[${step.number + 2} * count + INDEX] = op_${step.number}(\
        @for parameter in step.parameters
            ${loop.first ? "x" : ", y"}\
        @end
        );
    @end
}

// Split-K in one launch, as clang compiles it. Each wave has one term, and `sum` gets their total.
// The counter starts at zero, and the launch leaves it so. `faulty` plants one fault in each kernel.
#define KERNEL extern "C" __attribute__((global))
#define DEVICE static __attribute__((device, always_inline))

struct Workspace {
    unsigned counter;
    float of_waves[64], of_groups[16];
};

struct Arguments {
    Workspace *workspace;
    float *sum;
    float term;
    unsigned groups, faulty;
};

constexpr unsigned WAVES = 4;

DEVICE void synchronise() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

DEVICE unsigned take_ticket(Workspace *workspace) {
    return __hip_atomic_fetch_add(&workspace->counter, 1, __ATOMIC_ACQ_REL, __HIP_MEMORY_SCOPE_AGENT);
}

DEVICE float add_up(const float *terms, unsigned count) {
    float sum = 0;
    for (unsigned i = 0; i < count; ++i) {
        sum += terms[i];
    }
    return sum;
}

// The waves meet in global memory, and then the workgroups. The ticket is taken by the last wave,
// and the counter is reset by the first. The fault is a missing barrier.
KERNEL void by_workgroups(Arguments in) {
    __attribute__((shared)) unsigned ticket;
    Workspace *workspace = in.workspace;
    const unsigned group = __builtin_amdgcn_workgroup_id_x();
    const unsigned thread = __builtin_amdgcn_workitem_id_x();
    if (thread % 64 == 0) {
        workspace->of_waves[group * WAVES + thread / 64] = in.term;
    }
    if (!in.faulty) {
        synchronise();
    }
    if (thread == 64 * (WAVES - 1)) {
        workspace->of_groups[group] = add_up(workspace->of_waves + group * WAVES, WAVES);
        ticket = take_ticket(workspace);
    }
    synchronise();
    if (ticket == in.groups - 1 && thread == 0) {
        *in.sum = add_up(workspace->of_groups, in.groups);
        workspace->counter = 0;
    }
}

// Each wave takes its own ticket, and there is no barrier. The fault is to take it too early.
KERNEL void by_waves(Arguments in) {
    Workspace *workspace = in.workspace;
    const unsigned thread = __builtin_amdgcn_workitem_id_x();
    if (thread % 64 != 0) {
        return;
    }
    unsigned ticket = in.faulty ? take_ticket(workspace) : 0;
    workspace->of_waves[__builtin_amdgcn_workgroup_id_x() * WAVES + thread / 64] = in.term;
    // Long enough for every wave to store before any signals.
#pragma nounroll
    for (unsigned i = 0; i < 300; ++i) {
        __builtin_amdgcn_s_sleep(1);
    }
    ticket = in.faulty ? ticket : take_ticket(workspace);
    if (ticket == in.groups * WAVES - 1) {
        *in.sum = add_up(workspace->of_waves, in.groups * WAVES);
        workspace->counter = 0;
    }
}

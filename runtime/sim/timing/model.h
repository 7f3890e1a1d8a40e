/* The timing model's constants. docs/simulator.md says where each comes from. */
#ifndef SIM_TIMING_MODEL_H
#define SIM_TIMING_MODEL_H

#include "core/arch.h"

#include <stddef.h>

/* Those that all devices share, each with what is known of it beforehand: a value, and the factor
 * by which a fit may be expected to move it. A factor of 1 keeps it as it is. */
#define SIM_SHARED_CONSTANTS(X)                                                                    \
    X(start_cycles, 200, 3)        /* for a workgroup, before its first instruction */             \
    X(dispatch_cycles, 4, 4)       /* between the starts of two waves on an XCD */                 \
    X(fetch_ns, 10, 5)             /* for 128 bytes of code that a CU has not yet run */           \
    X(argument_ns, 400, 2)         /* for a CU's first read of a line of the arguments */          \
    X(jump_cycles, 16, 1.5)        /* for a branch that is taken */                                \
    X(barrier_cycles, 16, 3)       /* from the last arrival */                                     \
    X(matrix_issue_cycles, 4, 1.5) /* that a matrix instruction keeps vector ones from issuing */  \
    X(scalar_cycles, 50, 1)        /* the latency of a hit in the scalar cache */                  \
    X(lds_cycles, 64, 1.5)         /* the latency of LDS */                                        \
    X(lds_write_cycles, 4, 1.5)    /* for a dword, on the path that two SIMDs share */             \
    X(lds_queue_cycles, 70, 3)     /* of work that LDS accepts before a wave must wait */          \
    X(l1_queue_cycles, 70, 3)      /* the same for L1 */                                           \
    X(line_cycles, 1, 1.5)         /* that L1 takes to look up a line */                           \
    X(store_cycles, 2, 3)          /* the same for a store */                                      \
    X(atomic_cycles, 20, 3)        /* the same for an atomic */                                    \
    X(narrow_cycles, 16, 2)        /* that L1 takes for an access of under a dword a lane */       \
    X(lines_in_flight, 256, 2)     /* the misses that L1 keeps track of */                         \
    X(sharing, 0.3, 3)             /* 0 if all who share a line wait for it, 1 if only one does */ \
    X(drift, 0.03, 4)              /* the share of L2's hits lost as workgroups drift apart */     \
    X(queueing_ns, 200, 3)         /* that full use of the fabric or HBM adds to their latency */  \
    X(lone_line_cost, 0.2, 3)      /* more of HBM's time, for a line that is read alone */         \
    X(lone_line_ns, 150, 3)        /* and more latency, at full use */                             \
    X(coherent_ns, 300, 3)         /* that the device's scope adds to an access or a fence */      \
    X(atomic_cost, 2, 3)           /* of a byte that is updated, against one that is stored */     \
    X(write_buffer_bytes, 32768, 4) /* of stores, that the L2 holds for each CU */                 \
    X(staggering, 0.4, 2)           /* how far the stores of different CUs fall out of step */     \
    X(write_mix, 0.3, 3)            /* the share of a write's time for which reads wait too */     \
    X(streaming_gain, 1.077, 1)     /* in HBM's rate, for non-temporal loads */                    \
    X(load_vector, 0.3, 3)          /* the power of a vector cycle, against a matrix one */        \
    X(load_lds, 0.3, 3)             /* for a cycle of LDS */                                       \
    X(load_l2, 0.3, 3)              /* and for 64 bytes from the L2 */                             \
    X(onset_ns, 20000, 4)           /* a launch of this length gets half of the clock's fall */

/* Those that each device has for itself, with that factor. A rate in bytes a nanosecond is of the
 * whole device, and reads as GB/s. */
#define SIM_DEVICE_CONSTANTS(X)                                                                   \
    X(megahertz, 1)           /* with no load */                                                  \
    X(droop, 2)               /* what always busy matrix units add to the clock's period */       \
    X(load_8_bit, 1.1)        /* the power of a matrix cycle, against one with 16-bit operands */ \
    X(load_4_bit, 1.5)        /* the same for 4 and 6 bits */                                     \
    X(launch_ns, 1.5)         /* for a launch, beside its workgroups */                           \
    X(l1_cycles, 1)           /* the latency of a hit in L1 */                                    \
    X(l2_cycles, 1)           /* and of one in the L2 */                                          \
    X(fabric_ns, 1.07)        /* that a hit in the Infinity Cache adds to that */                 \
    X(hbm_ns, 1.07)           /* that HBM adds to both */                                         \
    X(l2_bytes_a_cycle, 1.3)  /* to one CU */                                                     \
    X(fabric_bytes_a_ns, 1.2) /* from the Infinity Cache */                                       \
    X(hbm_bytes_a_ns, 1.015)  /* of reads */                                                      \
    X(write_bytes_a_ns, 1.2)  /* of stores */

#define SIM_CONSTANT_MEMBER(name, ...) double name;

/* M up to 128, up to 1024, and above. */
enum { SIM_BANDS = 3 };

typedef struct {
    const char *name;
    sim_generation generation;
    unsigned cus;
    const sim_arch *arch; /* sim_model_of() sets it */
    SIM_SHARED_CONSTANTS(SIM_CONSTANT_MEMBER)
    SIM_DEVICE_CONSTANTS(SIM_CONSTANT_MEMBER)
    /* In each band of M, the geometric mean of modelled over measured time on the kernels that
     * were held out of the fit; 0 where there were none. The model does not use it. */
    double bias[SIM_BANDS];
} sim_model;

/* timing/fitted.c, which the fitter writes. A generation's usual device comes before its others. */
enum { SIM_DEVICES = 5 };
extern const sim_model sim_devices[SIM_DEVICES];

/* The place in that table of the device with these CUs, or else of the generation's usual one. */
size_t sim_device_index(const sim_arch *arch, unsigned cus);

/* A device's model for another count of CUs, as in a partition: its rates are in proportion. */
sim_model sim_model_resize(const sim_model *device, const sim_arch *arch, unsigned cus);

sim_model sim_model_of(const sim_arch *arch, unsigned cus);

#endif

/* What cksim offers beyond HIP's interface. A program that only calls HIP needs none of it. */
#ifndef CKSIM_H
#define CKSIM_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Sets the simulated device, as CKSIM_ARCH and CKSIM_CUS do. `cus` = 0 takes the arch's usual
 * count. Call it while no module is loaded. Returns a hipError_t. */
int cksim_set_device(const char *arch, int cus);

/* Changes any setting, by the name of its environment variable: cksim_set("CKSIM_SEED", "7").
 * Returns a hipError_t. */
int cksim_set(const char *name, const char *value);

/* Makes this thread's later launches run only these workgroups, by their linear index in the
 * grid. The list is copied. NULL runs every workgroup again. Returns a hipError_t. */
int cksim_select_workgroups(const uint64_t *workgroups, size_t count);
/* After that, gives the kernel of this name a list of its own, until the next such call. With no
 * name or no list, it is that call. */
int cksim_select_workgroups_of(const char *kernel, const uint64_t *workgroups, size_t count);

/* Takes what this thread's launches have counted since the last call: up to `capacity` names, which
 * are static, and their values. Returns how many it gave. 64 is room enough. */
size_t cksim_take_counters(const char **names, uint64_t *values, size_t capacity);

/* The full report behind the last error that a HIP call returned on this thread; "" if none. */
const char *cksim_last_report(void);

#ifdef __cplusplus
}
#endif

#endif

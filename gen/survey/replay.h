/* Describes a timed call so fully that cksim can run it again with no generator: its code object,
 * its launches with their arguments, and its buffers. That is what cksim's fitter reads. */
#ifndef SURVEY_REPLAY_H
#define SURVEY_REPLAY_H

#include "base/json.h"
#include "bench/benchmark.h"

/* Adds the members `launches` and `buffers`. Nothing reaches the device, and no real address is
 * written. */
void replay_write_launches(Json *json, Arena *arena, const DeviceContext *context,
                           const Benchmark *benchmark, const Timing *timing);

/* Adds the member `hex`. The object has lost its line tables and its compiler's comment, since
 * those may hold paths. */
void replay_write_object(Json *json, Arena *arena, const ckrt_code *code);

#endif

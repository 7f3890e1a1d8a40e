/* An ordinary folder has one manifest, and a vendored one has a manifest for each operation. */
#ifndef EMIT_MANIFESTS_H
#define EMIT_MANIFESTS_H

#include "emit/emitter.h"

/* The kernels have been written. */
void manifests_write(Emitter *emitter);

#endif

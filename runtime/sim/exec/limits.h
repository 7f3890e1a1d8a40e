#ifndef SIM_EXEC_LIMITS_H
#define SIM_EXEC_LIMITS_H

#include "isa/inst.h"

enum { SIM_MAX_THREADS = 1024, SIM_MAX_WAVES = SIM_MAX_THREADS / 32 };
/* A wave's vector registers, and room for an operand of corrupt code that runs past them. */
enum { SIM_PLANES = SIM_REGISTERS - SIM_V0 + 32 };

#endif

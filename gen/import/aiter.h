/* The CSV files in which AITER lists the GEMMs and fused MoE layers that it tunes. */
#ifndef IMPORT_AITER_H
#define IMPORT_AITER_H

#include "import/gathering.h"

void aiter_read(Importer *importer, const Source *source, Gathering *gathering);

#endif

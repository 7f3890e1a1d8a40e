/* The two halves of a model's current layer. */
#ifndef IMPORT_HF_BLOCKS_H
#define IMPORT_HF_BLOCKS_H

#include "import/hf/projection.h"

void hf_add_attention(const HfModel *model);

/* Adds the layer's experts, if it has any. Returns whether they take the place of a dense block. */
bool hf_add_experts(const HfModel *model);

#endif

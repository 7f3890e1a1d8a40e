/* The products of a language model, from its config.json as Hugging Face's transformers writes it.
 */
#ifndef IMPORT_HF_HF_H
#define IMPORT_HF_HF_H

#include "base/json_read.h"
#include "import/gathering.h"

/* Whether this is a model's config.json, or the quantisation settings that may lie beside one. */
bool hf_is_json(const JsonValue *root);

/* Whether this, which may be NULL, is a model's config.json that has no such settings. */
bool hf_lacks_quantization(const JsonValue *root);

void hf_read(Importer *importer, const JsonValue *const *roots, size_t count, Gathering *gathering);

#endif

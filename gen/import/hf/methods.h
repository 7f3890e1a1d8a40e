/* The reader of each quantiser's settings, and what they share. */
#ifndef IMPORT_HF_METHODS_H
#define IMPORT_HF_METHODS_H

#include "import/hf/quantization.h"
#include "import/hf/settings.h"

/* Whether the object holds settings that methods_read() is for, and no model. */
bool methods_is_json(const JsonValue *root);

void methods_read(HfSettings settings, Quantization *quantization);

void method_gptq(HfSettings settings, Quantization *quantization);
void method_awq(HfSettings settings, Quantization *quantization);
void method_fp8(HfSettings settings, Quantization *quantization);
void method_mxfp4(HfSettings settings, Quantization *quantization);
void method_modelopt(HfSettings settings, Quantization *quantization);
void method_compressed_tensors(HfSettings settings, Quantization *quantization);
void method_quark(HfSettings settings, Quantization *quantization);

/* Checks that A and B go together, and gives them the types and scales of our keys. Until then
 * "e4m3" is a checkpoint's fp8. */
const Scheme *method_finish(HfSettings settings, Scheme scheme);

/* Reads the rows and the K of a block from a list of two, which must be there. */
void method_read_block(HfSettings settings, const char *keys, ImportedInput *input);

void method_ignore(HfSettings settings, const char *keys, Matching matching, Selection *selection);

/* Notes that the weights lie in an order that only another kernel reads. */
void method_lose_storage(HfSettings settings, const char *keys);

#endif

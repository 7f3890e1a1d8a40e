/* The template engine. It knows nothing of GEMM; docs/architecture.md describes its language. */
#ifndef TEMPLATE_TEMPLATE_H
#define TEMPLATE_TEMPLATE_H

#include "base/diag.h"
#include "base/text.h"
#include "template/value.h"

typedef struct Templates Templates;

/* `builtin` names its files by relative path. A file of the same path under `folder`, unless that
 * is NULL, is taken instead. Each file is parsed once, when first used. */
Templates *templates_open(const Source *builtin, size_t count, const char *folder,
                          Diagnostics *diag);
void templates_close(Templates *templates);

/* Whether the folder can be read, and each .tpl file in it parses, and either replaces a built-in
 * one or is imported by one that does. On false, the errors have been reported. */
bool templates_check_folder(Templates *templates);

/* Whether a file parses, and reads every value that it takes. Built-in files are held to that. */
bool templates_check_file(Templates *templates, const char *path);

/* The files read so far from `folder`, and the folders in which one that was sought could appear.
 * Some may repeat. */
const char *const *templates_inputs(const Templates *templates, size_t *count);

/* Appends a file's output. The fields of the record `globals` are visible in each file that
 * names them in a @takes. On false, the error has been reported. */
bool templates_render(Templates *templates, const char *path, const Value *globals, Text *out);

/* Appends the output of one of a file's macros that has no parameters, so that a large file can
 * be written piece by piece. */
bool templates_call(Templates *templates, const char *path, const char *macro, const Value *globals,
                    Text *out);

#endif

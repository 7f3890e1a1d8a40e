/* Writes the values that templates read as JSON. */
#ifndef TEMPLATE_VALUE_JSON_H
#define TEMPLATE_VALUE_JSON_H

#include "base/json.h"
#include "template/value.h"

/* The value stays on one line. NULL strings are left out of records. A list of records that have
 * only a `name` and a `value` becomes an object. */
void value_write_json(Json *json, const char *key, const Value *value);
/* The same for one field of a record. */
void value_write_field(Json *json, const char *key, const Value *record, const char *name);

#endif

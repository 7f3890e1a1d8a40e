#include "survey/surveyor.h"

#include "sweep/child.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

void surveyor_begin(Message *message, const char *section, const char *id) {
    message_begin(message);
    json_string(&message->json, "section", section);
    json_string(&message->json, "id", id);
    json_begin_object(&message->json, "record");
}

void surveyor_tell(const Surveyor *surveyor, Message *message) {
    json_end_object(&message->json);
    child_send(surveyor->socket, message);
}

void surveyor_announce(const Surveyor *surveyor, Message *message, Cursor next) {
    json_end_object(&message->json);
    json_int(&message->json, "unit", (int64_t)next.unit);
    json_int(&message->json, "step", (int64_t)next.step);
    json_bool(&message->json, "retries", next.retries);
    child_send(surveyor->socket, message);
}

void surveyor_finish(const Surveyor *surveyor, Message *message, Status status, const char *fault) {
    json_end_object(&message->json);
    json_int(&message->json, "status", status);
    json_string(&message->json, "fault", fault);
    child_send(surveyor->socket, message);
    surveyor_end_if_lost(surveyor);
}

void surveyor_end_if_lost(const Surveyor *surveyor) {
    if (surveyor->context.device.lost) {
        surveyor_say(surveyor, "end", false);
        _exit(STATUS_NO_TOOL);
    }
}

void surveyor_say(const Surveyor *surveyor, const char *key, bool truth) {
    Message message;
    message_begin(&message);
    json_bool(&message.json, key, truth);
    child_send(surveyor->socket, &message);
}

void surveyor_write_figure(Json *json, const char *key, double figure) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.4g", figure);
    json_double(json, key, figure > 0 ? strtod(digits, NULL) : NAN);
}

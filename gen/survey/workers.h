/* What a survey's processes do. Both suit child_start(). */
#ifndef SURVEY_WORKERS_H
#define SURVEY_WORKERS_H

/* Takes a SurveyRequest, and sends the `arch`, `device`, `cus` and `release` of its device. cksim
 * is the first arch that is asked for. */
void survey_find_device(void *asked, int socket);

/* Takes a Surveyor, and does the agenda from its cursor on. */
void survey_work(void *start, int socket);

#endif

/* Every text in a line is ptxd's own or has been checked, so none needs escaping. */
#include "server/front/http/record.h"

#include <inttypes.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#include "server/log.h"

#define ID_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-"

static const char *known_method(const char *method) {
    static const char *const known[] = {"POST", "GET", "HEAD", "OPTIONS"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(method, known[i]) == 0)
            return known[i];
    return "other";
}

/* Counted from a random start, so that ids differ between nodes and runs. */
static uint64_t next_id() {
    static uint64_t id;
    if (!id && getrandom(&id, sizeof id, 0) < 0)
        id = (uint64_t)time(nullptr) << 32;
    return ++id;
}

void record_open(struct call_record *record, const char *method, const char *offered_id) {
    size_t length = strspn(offered_id, ID_CHARACTERS);
    record->method = known_method(method);
    if (length && length < RECORD_ID_SIZE && !offered_id[length])
        memcpy(record->id, offered_id, length + 1);
    else
        (void)snprintf(record->id, sizeof record->id, "%016" PRIx64, next_id());
}

void record_log(const struct call_record *record) {
    static time_t second;
    static char second_text[sizeof "2000-01-01T00:00:00"];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (now.tv_sec != second) {
        second = now.tv_sec;
        (void)strftime(second_text, sizeof second_text, "%FT%T", gmtime_r(&second, &(struct tm){}));
    }
    log_line("{\"time\":\"%s.%03ldZ\",\"id\":\"%s\",\"method\":\"%s\",\"route\":\"%s\","
             "\"status\":%u,\"client\":%u,\"ms\":%.3f,\"bytes_in\":%zu,\"bytes_out\":%zu,"
             "\"cubins\":%u,\"cached\":%u}",
             second_text, now.tv_nsec / 1000000, record->id, record->method, record->route,
             record->status, record->client, record->ms, record->bytes_in, record->bytes_out,
             record->cubins, record->cached);
}

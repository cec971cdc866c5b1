#include "server/front/gpu/survey.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "server/front/workers/channel.h"
#include "server/front/workers/spawner_link.h"
#include "server/gpu/runner.h"
#include "server/log.h"

/* Without persistence mode, the driver takes seconds to bring up each GPU. */
enum { SURVEY_LIMIT_MS = 120000, NUMBER_SIZE = 12 };

static struct blob *run_survey() {
    pid_t pid = 0;
    int fd = spawner_link_run((char *[]){SURVEY_NAME, nullptr}, &pid);
    if (fd < 0)
        return nullptr;
    struct blob *result = channel_await(fd, SURVEY_LIMIT_MS);
    kill(pid, SIGKILL);
    /* One that hangs in the driver may never end. */
    waitpid(pid, nullptr, result ? 0 : WNOHANG);
    return result;
}

/* A GPU's number, or the start of its UUID if that fits no other. */
static bool choose_one(const char *word, size_t length, struct gpu_choice *choice) {
    unsigned matches = 0;
    for (uint32_t i = 0; length && i < choice->survey.count; i++) {
        char number[NUMBER_SIZE];
        bool is_number = (size_t)snprintf(number, sizeof number, "%u", i) == length &&
                         strncmp(word, number, length) == 0;
        if (is_number || strncasecmp(word, choice->survey.gpus[i].uuid, length) == 0) {
            choice->chosen[i] = true;
            matches++;
        }
    }
    if (matches == 1)
        return true;
    LOG("--gpus: `%.*s` names %s; it takes all, none, or numbers or UUIDs with commas between",
        (int)length, word, matches ? "several GPUs" : "no GPU of this machine");
    for (uint32_t i = 0; i < choice->survey.count; i++)
        LOG("GPU %u is %s, %s", i, choice->survey.gpus[i].uuid, choice->survey.gpus[i].name);
    return false;
}

bool gpu_survey_choose(const char *wanted, struct gpu_choice *choice) {
    *choice = (struct gpu_choice){};
    if (strcmp(wanted, "none") == 0)
        return true;
    choice->owner = run_survey();
    if (!choice->owner ||
        !wire_decode(nullptr, gpu_survey_codec, blob_slice(choice->owner), &choice->survey))
        choice->survey = (struct gpu_survey){.error = "the driver crashed or did not answer"};
    if (choice->survey.error)
        LOG("warning: no GPU can be used: %s", choice->survey.error);
    if (strcmp(wanted, "all") == 0) {
        memset(choice->chosen, true, choice->survey.count);
        return true;
    }
    for (const char *word = wanted;; word++) {
        word += strspn(word, " ");
        size_t length = strcspn(word, ", ");
        if (!choose_one(word, length, choice))
            return false;
        word += length;
        if (!*word)
            return true;
    }
}

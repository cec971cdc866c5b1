/* Blocking sockets, and just enough HTTP/1.1. Nothing here may use scratch(), which is the main
 * thread's. */
#include "tests/stress/crowd.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/buf.h"
#include "tests/support/generate.h"
#include "tests/support/scratch.h"

enum {
    STACK_BYTES = 256 << 10,
    SLOW_PIECES = 8,
    SLOW_PAUSE_MS = 10,
    VANISH_WITHIN_MS = 30,
    /* For each client, so that a crowd of any size offers a full queue 1,000 requests a second. */
    RETRY_PAUSE_MS = 2,
    WRONG_ANSWERS_SHOWN = 10,
};

struct client {
    pthread_t thread;
    int socket; /* -1 while it has no connection */
    uint64_t random;
};

static struct {
    int port;
    struct client *clients;
    unsigned count;
    atomic_uint working;
    atomic_uint next;
    uint32_t end;
    struct tally *tally;
} crowd;

static unsigned draw(struct client *client, size_t end) {
    return (unsigned)(generate_next(&client->random) % end);
}

static void pause_up_to(struct client *client, unsigned ms) {
    usleep(draw(client, (size_t)ms * 1000));
}

static void hang_up(struct client *client) {
    if (client->socket >= 0)
        close(client->socket);
    client->socket = -1;
}

/* With a reset half of the time, as when a process is killed with data unread. */
static void vanish(struct client *client) {
    struct linger reset = {.l_onoff = (int)draw(client, 2)};
    setsockopt(client->socket, SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
    hang_up(client);
}

static bool dial(struct client *client) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)crowd.port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct timeval hang = {.tv_sec = HANG_SECONDS};
    client->socket = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (client->socket < 0)
        return false;
    setsockopt(client->socket, SOL_SOCKET, SO_RCVTIMEO, &hang, sizeof hang);
    setsockopt(client->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return connect(client->socket, (struct sockaddr *)&address, sizeof address) == 0;
}

static bool send_text(struct client *client, const char *text, size_t size, bool slowly) {
    size_t piece = slowly ? size / SLOW_PIECES + 1 : size;
    for (size_t sent = 0; sent < size; sent += piece) {
        if (slowly)
            pause_up_to(client, SLOW_PAUSE_MS);
        piece = piece < size - sent ? piece : size - sent;
        if (send(client->socket, text + sent, piece, MSG_NOSIGNAL) != (ssize_t)piece)
            return false;
    }
    return true;
}

static bool receive_more(struct client *client, struct buf *text, size_t most) {
    char chunk[16 << 10];
    ssize_t size = recv(client->socket, chunk, most < sizeof chunk ? most : sizeof chunk, 0);
    if (size > 0)
        buf_append(text, chunk, (size_t)size);
    return size > 0;
}

static void release_json(void *value) {
    json_decref(value);
}

/* False if the connection ended first, or had more on it than the answer. */
static bool receive_answer(struct client *client, struct arena *arena, bool slowly,
                           struct answer *answer) {
    struct buf text = {.arena = arena};
    size_t start = 0;
    while (answer->status < 200) {
        const char *end;
        while (!(end = strstr(buf_text(&text) + start, "\r\n\r\n")))
            if (!receive_more(client, &text, slowly ? 1 : SIZE_MAX))
                return false;
        const char *head = buf_text(&text) + start;
        answer->headers = arena_strndup(arena, head, (size_t)(end - head) + strlen("\r\n"));
        answer->status = (int)strtol(head + strlen("HTTP/1.1 "), nullptr, 10);
        start = start + (size_t)(end - head) + strlen("\r\n\r\n");
    }
    const char *length = strstr(answer->headers, "Content-Length: ");
    answer->size = length ? strtoul(length + strlen("Content-Length: "), nullptr, 10) : 0;
    while (text.length < start + answer->size) {
        if (slowly)
            pause_up_to(client, SLOW_PAUSE_MS);
        if (!receive_more(client, &text, slowly ? answer->size / SLOW_PIECES + 1 : SIZE_MAX))
            return false;
    }
    answer->body = buf_text(&text) + start;
    answer->json = json_loadb(answer->body, answer->size, JSON_REJECT_DUPLICATES, nullptr);
    arena_defer(arena, release_json, answer->json);
    return text.length == start + answer->size;
}

static void report_wrong(const struct question *question, const char *what, const char *detail) {
    if (crowd.tally->wrong++ < WRONG_ANSWERS_SHOWN)
        (void)fprintf(stderr, "%s: %s\n  request: %.300s\n  %.600s\n", question->kind->name, what,
                      question->body + strspn(question->body, " "), detail);
}

/* Whether the question is settled, rightly or wrongly. */
static bool judge(const struct question *question, const struct answer *answer, const char *id) {
    size_t kind = (size_t)(question->kind - KINDS);
    if (!strstr(answer->headers, id)) {
        report_wrong(question, "another request's id", answer->headers);
    } else if (question_is_refused(question, answer)) {
        crowd.tally->refused[kind]++;
        return false;
    } else if (answer->status == question->kind->status &&
               question->kind->is_right(question, answer)) {
        crowd.tally->right[kind]++;
    } else {
        report_wrong(question, "a wrong answer", answer->body);
    }
    return true;
}

/* Likewise. */
static bool ask_once(struct client *client, const struct question *question, uint32_t serial,
                     enum manner manner) {
    struct arena *arena = question->arena;
    const char *id = arena_printf(arena, "X-Request-Id: stress-%u\r\n", serial);
    const char *text = arena_printf(
        arena, "POST %s HTTP/1.1\r\nHost: localhost\r\n%s%sContent-Length: %zu\r\n\r\n%s",
        question->path, id, question->headers, strlen(question->body), question->body);
    size_t size = manner == MANNER_VANISHES_SENDING ? draw(client, strlen(text)) : strlen(text);
    errno = 0;
    bool sent = (client->socket >= 0 || dial(client)) &&
                send_text(client, text, size, manner == MANNER_SLOW);
    if (manner == MANNER_HALF_CLOSES && client->socket >= 0)
        shutdown(client->socket, SHUT_WR);
    else if (manner == MANNER_VANISHES_WAITING)
        pause_up_to(client, VANISH_WITHIN_MS);
    else if (manner == MANNER_VANISHES_READING)
        sent = sent && receive_more(client, &(struct buf){.arena = arena}, 1);
    if (sent && manner >= MANNER_VANISHES_SENDING) {
        vanish(client);
        return false;
    }
    struct answer answer = {};
    bool answered = sent && receive_answer(client, arena, manner == MANNER_SLOW, &answer);
    if (!answered)
        report_wrong(question, "no answer", arena_printf(arena, "manner %d: %m", manner));
    if (!answered || manner == MANNER_HALF_CLOSES || strstr(answer.headers, "Connection: close"))
        hang_up(client);
    return !answered || judge(question, &answer, id);
}

static void ask(struct client *client, uint32_t serial) {
    enum { ONE_IN = 50 }; /* for each manner but the plain one */
    unsigned lot = draw(client, ONE_IN);
    enum manner manner = lot < MANNER_COUNT ? lot : MANNER_PLAIN;
    crowd.tally->manners[manner]++;
    for (bool settled = false; !settled; manner = MANNER_PLAIN) {
        struct arena *arena = arena_new(SIZE_MAX);
        struct question question = question_numbered(arena, serial);
        settled = ask_once(client, &question, serial, manner);
        arena_free(arena);
        if (!settled && client->socket >= 0)
            pause_up_to(client, RETRY_PAUSE_MS * crowd.count);
    }
}

static void *run_client(void *context) {
    struct client *client = context;
    for (uint32_t serial; (serial = crowd.next++) < crowd.end;)
        ask(client, serial);
    hang_up(client);
    crowd.working--;
    return nullptr;
}

void crowd_start(int port, unsigned clients, uint32_t end, struct tally *tally) {
    crowd.port = port;
    crowd.clients = ARENA_ARRAY(scratch(), struct client, clients);
    crowd.working = crowd.count = clients;
    crowd.next = crowd.end;
    crowd.end = end;
    crowd.tally = tally;
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, STACK_BYTES);
    for (unsigned i = 0; i < clients; i++) {
        struct client *client = &crowd.clients[i];
        *client = (struct client){.socket = -1, .random = (uint64_t)end << 32 | i};
        assert_int_equal(pthread_create(&client->thread, &small, run_client, client), 0);
    }
    pthread_attr_destroy(&small);
}

uint32_t crowd_progress() {
    return crowd.next;
}

bool crowd_is_done() {
    return !crowd.working;
}

void crowd_join() {
    for (unsigned i = 0; i < crowd.count; i++)
        pthread_join(crowd.clients[i].thread, nullptr);
}

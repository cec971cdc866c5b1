/* Replaces, inserts, drops and repeats words, lines and groups in brackets. */
#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "core/base/arena.h"
#include "tests/fuzz/driver/mutate.h"

enum { STOCK_SIZE = 4096, LONGEST_PIECE = 250, MOST_REPEATS = 40 };

enum grain { GRAIN_WORD, GRAIN_LINE, GRAIN_GROUP, GRAIN_COUNT };

struct span {
    size_t start;
    size_t end;
};

static struct piece {
    size_t size;
    char bytes[LONGEST_PIECE];
} stock[GRAIN_COUNT][STOCK_SIZE];

const char *mutate_number() {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "2",
                                          "3",
                                          "4",
                                          "8",
                                          "16",
                                          "31",
                                          "32",
                                          "33",
                                          "64",
                                          "128",
                                          "255",
                                          "1024",
                                          "65536",
                                          "-1",
                                          "2147483647",
                                          "-2147483648",
                                          "4294967295",
                                          "4294967296",
                                          "0.5",
                                          "1e40",
                                          "-0.0",
                                          "1e-320",
                                          "4611686018427387904",
                                          "9223372036854775807",
                                          "-9223372036854775808",
                                          "18446744073709551615"};
    return numbers[mutate_pick(COUNT_OF(numbers))];
}

static bool is_in_word(char c) {
    return isalnum((unsigned char)c) || c == '_';
}

static bool is_in_line(char c) {
    return c != '\n' && c != ';';
}

/* From the word before the next opening bracket to its partner. */
static struct span find_group(const char *data, size_t size, size_t at) {
    while (at < size && !strchr("([{", data[at]))
        at++;
    struct span span = {at, at};
    while (span.start && is_in_word(data[span.start - 1]))
        span.start--;
    for (int depth = 0; span.end < size && (depth || span.end == at); span.end++)
        depth += !!strchr("([{", data[span.end]) - !!strchr(")]}", data[span.end]);
    return span;
}

static struct span pick_span(const char *data, size_t size, enum grain grain) {
    size_t at = mutate_pick(size);
    if (grain == GRAIN_GROUP)
        return find_group(data, size, at);
    while (at + 1 < size && isblank((unsigned char)data[at]))
        at++;
    bool (*belongs)(char) = grain == GRAIN_WORD ? is_in_word : is_in_line;
    struct span span = {at, at};
    while (span.start && belongs(data[at]) && belongs(data[span.start - 1]))
        span.start--;
    while (span.end < size && belongs(data[span.end]))
        span.end++;
    span.end += span.end < size && (grain == GRAIN_LINE || span.end == at);
    return span;
}

static struct piece cut(const char *data, struct span span) {
    struct piece piece = {span.end - span.start < LONGEST_PIECE ? span.end - span.start : 0, {0}};
    memcpy(piece.bytes, data + span.start, piece.size);
    return piece;
}

static size_t replace(char *data, size_t size, size_t most, struct span span,
                      const struct piece *piece) {
    size_t new_size = size - (span.end - span.start) + piece->size;
    if (new_size > most)
        return size;
    memmove(data + span.start + piece->size, data + span.end, size - span.end);
    memcpy(data + span.start, piece->bytes, piece->size);
    return new_size;
}

size_t mutate_text(char *data, size_t size, size_t most) {
    if (!size || !mutate_pick(4))
        return mutate_bytes(data, size, most);
    enum grain grain = (enum grain)(mutate_pick(GRAIN_COUNT + 1) % GRAIN_COUNT);
    struct piece own = cut(data, pick_span(data, size, grain));
    stock[grain][mutate_pick(STOCK_SIZE)] = own;
    struct piece piece = mutate_pick(2) ? stock[grain][mutate_pick(STOCK_SIZE)] : own;
    /* A group can stand wherever a word can. */
    struct span span =
        pick_span(data, size, grain == GRAIN_GROUP && mutate_pick(2) ? GRAIN_WORD : grain);
    if (span.start < size && isdigit((unsigned char)data[span.start]) && mutate_pick(4)) {
        const char *number = mutate_number();
        piece = cut(number, (struct span){0, strlen(number)});
    } else if (!mutate_pick(grain == GRAIN_LINE ? 2 : 8)) {
        span.end = span.start;
        for (size_t more = mutate_pick(16) ? 0 : mutate_pick(MOST_REPEATS); more; more--)
            size = replace(data, size, most, span, &piece);
    } else if (!mutate_pick(8)) {
        piece.size = 0;
    }
    return replace(data, size, most, span, &piece);
}

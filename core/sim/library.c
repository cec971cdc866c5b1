/* The functions that the driver supplies: vprintf, __assertfail, malloc and free (PTX Writer's
 * Guide to Interoperability, "System Calls"). */
#include <stdio.h>

#include "core/sim/machine.h"

enum { MOST_FIELD_WIDTH = 4096 };

struct caller {
    struct machine *machine;
    const struct operation *op;
    unsigned lane;
    uint64_t arguments; /* the address of vprintf's next one */
    unsigned taken;
};

static uint64_t argument(const struct caller *caller, size_t index) {
    const parcel_vec *arguments = &caller->op->call->arguments;
    uint64_t bits = 0;
    if (index < arguments->count)
        memcpy(&bits,
               parcel_bytes(caller->machine, &arguments->items[index], caller->machine->frame,
                            caller->lane),
               (size_t)wide_min(arguments->items[index].bytes, sizeof bits));
    return bits;
}

static void give(const struct caller *caller, uint64_t bits) {
    VEC_EACH (result, &caller->op->call->results)
        memcpy(parcel_bytes(caller->machine, result, caller->machine->frame, caller->lane), &bits,
               (size_t)wide_min(result->bytes, sizeof bits));
}

static const unsigned char *peek(const struct caller *caller, uint64_t address, unsigned size) {
    return memory_at(caller->machine, caller->op, caller->lane, address,
                     (struct demand){ISA_SPACE_GENERIC, INTENT_READ, size, size});
}

/* Checks its bytes up to the NUL, but no more than `most` of them. */
static const char *string_at(const struct caller *caller, uint64_t address, size_t most,
                             size_t *length) {
    for (*length = 0; *length < most && *peek(caller, address + *length, 1); ++*length)
        continue;
    return *length ? (const char *)peek(caller, address, 1) : "";
}

static const char *whole_string(const struct caller *caller, uint64_t address) {
    return string_at(caller, address, SIZE_MAX, &(size_t){});
}

/* Each argument is aligned to its size. */
static uint64_t take(struct caller *caller, unsigned size) {
    uint64_t address = (caller->arguments + size - 1) / size * size;
    caller->arguments = address + size;
    caller->taken++;
    return bytes_read(peek(caller, address, size), size);
}

/* count: "*" | {DIGIT} */
static int read_count(struct caller *caller, const char **at) {
    wide count = 0;
    if (**at == '*') {
        ++*at;
        count = (int32_t)take(caller, sizeof(int32_t));
    }
    for (; **at >= '0' && **at <= '9'; ++*at)
        count = wide_min(count * 10 + (**at - '0'), MOST_FIELD_WIDTH);
    return (int)wide_max(-MOST_FIELD_WIDTH, wide_min(count, MOST_FIELD_WIDTH));
}

struct conversion {
    char format[16]; /* for the host, with the width and the precision as arguments */
    int width;
    int precision;
    unsigned size; /* of an integer */
    char letter;
};

/* conversion: {FLAG} count ["." count] {LENGTH} LETTER. Returns where it ends. */
static const char *read_conversion(struct caller *caller, const char *at,
                                   struct conversion *conversion) {
    char *out = conversion->format;
    *out++ = '%';
    for (; *at && strchr("-+ #0", *at); at++)
        if (!memchr(conversion->format, *at, (size_t)(out - conversion->format)))
            *out++ = *at;
    conversion->width = read_count(caller, &at);
    conversion->precision = -1;
    if (*at == '.') {
        at++;
        conversion->precision = read_count(caller, &at);
    }
    size_t lengths = strspn(at, "hlzjt");
    conversion->size = !lengths ? 4 : *at != 'h' ? 8 : lengths == 1 ? 2 : 1;
    at += lengths;
    conversion->letter = *at;
    const char *rest = *at && strchr("diouxX", *at) ? "*.*ll" : "*.*";
    memcpy(out, rest, strlen(rest) + 1);
    out[strlen(rest)] = (char)(*at == 'c' || *at == 'p' ? 's' : *at);
    return at + (*at != '\0');
}

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* read_conversion() made it */

static void print_text(struct caller *caller, const struct conversion *conversion, const char *text,
                       size_t length) {
    buf_printf(&caller->machine->printed, conversion->format, conversion->width, (int)length, text);
}

static void print_number(struct caller *caller, const struct conversion *conversion) {
    struct buf *out = &caller->machine->printed;
    if (!strchr("diouxX", conversion->letter)) {
        buf_printf(out, conversion->format, conversion->width, conversion->precision,
                   double_of(take(caller, sizeof(double))));
        return;
    }
    uint64_t bits = take(caller, conversion->size < 8 ? 4 : 8);
    enum dtype type =
        dtype_integer(conversion->size * 8, strchr("di", conversion->letter) != nullptr);
    buf_printf(out, conversion->format, conversion->width, conversion->precision,
               (long long)dtype_wrap(type, bits));
}

#pragma GCC diagnostic pop

/* False if it is no conversion that a GPU has. */
static bool print_conversion(struct caller *caller, const struct conversion *conversion) {
    char letter = conversion->letter;
    if (letter == '%') {
        buf_putc(&caller->machine->printed, '%');
    } else if (letter == 'c') {
        /* A NUL would end the text, so it becomes a byte that is no UTF-8. */
        char c = (char)take(caller, sizeof(int32_t));
        print_text(caller, conversion, c ? &c : "\xff", 1);
    } else if (letter == 'p') {
        uint64_t address = take(caller, sizeof address);
        char text[sizeof "0x0123456789abcdef"] = "(nil)";
        if (address)
            (void)snprintf(text, sizeof text, "0x%llx", (unsigned long long)address);
        print_text(caller, conversion, text, strlen(text));
    } else if (letter == 's') {
        uint64_t address = take(caller, sizeof address);
        size_t most =
            conversion->precision < 0 ? LIMIT_RUN_STDOUT_BYTES + 1 : (size_t)conversion->precision;
        size_t length = strlen("(null)");
        const char *text = address ? string_at(caller, address, most, &length) : "(null)";
        print_text(caller, conversion, text, length);
    } else if (letter && strchr("diouxXeEfFgGaA", letter)) {
        print_number(caller, conversion);
    } else {
        return false;
    }
    return true;
}

static void call_vprintf(struct caller *caller) {
    struct machine *machine = caller->machine;
    struct buf *out = &machine->printed;
    caller->arguments = argument(caller, 1);
    for (const char *at = whole_string(caller, argument(caller, 0)); *at;) {
        const char *start = at;
        struct conversion conversion = {};
        at = *at == '%' ? read_conversion(caller, at + 1, &conversion) : at + strcspn(at, "%");
        if (!print_conversion(caller, &conversion))
            buf_append(out, start, (size_t)(at - start));
        if (out->length > LIMIT_RUN_STDOUT_BYTES) {
            out->bytes[out->length = LIMIT_RUN_STDOUT_BYTES] = '\0';
            machine->printed_truncated = true;
        }
    }
    give(caller, caller->taken);
}

static void call_malloc(struct caller *caller) {
    give(caller, heap_allocate(caller->machine, argument(caller, 0)));
}

static void call_free(struct caller *caller) {
    uint64_t address = argument(caller, 0);
    if (address && !heap_release(caller->machine, address))
        fault_raise(caller->machine, (struct fault){DIAG_FAULT, caller->op, .lane = caller->lane},
                    "frees a block that `malloc` did not give, or that is free already");
}

static void call_assertfail(struct caller *caller) {
    fault_raise(caller->machine, (struct fault){DIAG_FAULT, caller->op, .lane = caller->lane},
                "fails the assertion `%.500s`", whole_string(caller, argument(caller, 0)));
}

static const struct {
    const char *name;
    void (*call)(struct caller *caller);
} FUNCTIONS[] = {{"vprintf", call_vprintf},
                 {"__assertfail", call_assertfail},
                 {"malloc", call_malloc},
                 {"free", call_free}};

void library_call(struct machine *machine, const struct operation *op, const char *name,
                  lanes mask) {
    size_t i = 0;
    while (i < COUNT_OF(FUNCTIONS) && strcmp(FUNCTIONS[i].name, name) != 0)
        i++;
    if (i == COUNT_OF(FUNCTIONS))
        fault_raise(machine,
                    (struct fault){DIAG_SIM_UNSUPPORTED, op, FIRST_LANE(mask), UNSUPPORTED_HELP},
                    "calls `%.200s`, which the simulator does not have", name);
    LANE_EACH (lane, mask)
        FUNCTIONS[i].call(&(struct caller){machine, op, .lane = lane});
}

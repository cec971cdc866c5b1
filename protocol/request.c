/* Reads a request's top-level fields, each through its row of FIELDS. What is inside `kernel` and
 * `script` is left to program.c. */
#include "protocol/request.h"

#include <ctype.h>
#include <string.h>

#include "core/base/buf.h"
#include "core/base/suggest.h"
#include "protocol/input.h"
#include "protocol/limits.h"
#include "protocol/program.h"

struct reader {
    struct request request;
    uint32_t max_timeout_ms;
    enum target native;
};

static bool few_enough(struct input in, size_t count) {
    if (count > LIMIT_LIST_ITEMS)
        INPUT_ERROR(in, DIAG_TOO_LARGE, "`%s` may have %d items, not %zu (limit `list_items`)",
                    in.path->key, LIMIT_LIST_ITEMS, count);
    return count <= LIMIT_LIST_ITEMS;
}

/* An item that is not a string is reported and comes back as nullptr, so that indices hold. */
static string_vec read_strings(struct input in) {
    string_vec strings = {};
    if (input_expect(in, json_is_array(in.value), "a list of strings") &&
        few_enough(in, json_array_size(in.value)))
        for (size_t i = 0; i < json_array_size(in.value); i++)
            VEC_PUSH(in.diags->arena, &strings, input_string(input_item(in, i)));
    return strings;
}

/* "9.0", "SM90a" and "compute_90" all mean a target that is spelled another way. */
static const char *respell_target(struct arena *arena, const char *name) {
    struct buf out = {.arena = arena};
    buf_puts(&out, "sm_");
    for (const char *c = name + strcspn(name, "0123456789"); *c; c++)
        if (isalnum((unsigned char)*c))
            buf_putc(&out, (char)tolower((unsigned char)*c));
    return buf_text(&out);
}

static void report_unknown_target(struct input in, const char *name) {
    struct diags *diags = in.diags;
    struct diag *diag = INPUT_ERROR(in, DIAG_UNKNOWN_TARGET, "unknown target `%.80s`", name);
    const char *names[TARGET_COUNT];
    TARGET_EACH (target, TARGETS_ALL)
        names[target] = target_info(target)->name;
    struct buf list = {.arena = diags->arena};
    buf_list(&list, names, TARGET_COUNT, "and");
    enum target meant;
    if (target_find(respell_target(diags->arena, name), &meant))
        diag_help(diags, diag, "did you mean `%s`?", names[meant]);
    else
        diag_help(diags, diag, "the targets are %s", buf_text(&list));
}

static void add_target(struct reader *reader, struct input in) {
    struct request *request = &reader->request;
    const char *name = json_string_value(in.value);
    enum target target = reader->native;
    bool is_native = strcmp(name, "native") == 0;
    if (is_native && target == TARGET_COUNT) {
        diag_help(in.diags,
                  INPUT_ERROR(in, DIAG_NO_GPU,
                              "`native` is a pooled GPU's own target, and this node has no GPU"),
                  "name a target, such as sm_90");
    } else if (!is_native && !target_find(name, &target)) {
        report_unknown_target(in, name);
    } else if (!(request->target_bits & TARGET_BIT(target))) {
        request->target_bits |= TARGET_BIT(target);
        VEC_PUSH(in.diags->arena, &request->targets, target);
    }
}

static void read_target(struct reader *reader, struct input in) {
    if (json_is_string(in.value)) {
        add_target(reader, in);
        return;
    }
    if (!input_expect(in, json_is_array(in.value), "\"sm_90\" or a list of such"))
        return;
    if (!json_array_size(in.value))
        INPUT_REFUSE(in, "the list has no target");
    string_vec names = read_strings(in);
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i])
            add_target(reader, input_item(in, i));
}

static void read_kernel(struct reader *reader, struct input in) {
    if (input_expect(in, json_is_object(in.value) || json_is_array(in.value),
                     "a kernel object or a list of them"))
        reader->request.kernel = in.value;
}

static void read_script(struct reader *reader, struct input in) {
    reader->request.script = input_string(in);
}

static void read_cuda(struct reader *reader, struct input in) {
    reader->request.cuda = input_string(in);
}

static void read_ptx(struct reader *reader, struct input in) {
    reader->request.ptx = input_string(in);
}

static void read_route(struct reader *reader, struct input in) {
    reader->request.direct = input_choice(in, (const char *[]){"nvrtc", "direct", nullptr});
}

static void read_options(struct reader *reader, struct input in) {
    size_t errors = in.diags->errors;
    string_vec given = read_strings(in);
    if (in.diags->errors == errors)
        reader->request.options = options_check(&given, in.diags);
}

/* Names are written into source and into the compiler's log, where a line break would end them. */
static bool check_one_line(struct input in, const char *name) {
    bool plain = *name != '\0';
    for (const char *c = name; *c; c++)
        plain &= !iscntrl((unsigned char)*c);
    if (!plain)
        INPUT_REFUSE(in, "a name can't be empty or hold a control character");
    return plain;
}

static void read_headers(struct reader *reader, struct input in) {
    if (!input_expect(in, json_is_object(in.value), "an object of file names and texts") ||
        !few_enough(in, json_object_size(in.value)))
        return;
    const char *name;
    json_t *contents;
    json_object_foreach (in.value, name, contents) {
        if (strlen(name) > LIMIT_HEADER_NAME_BYTES) {
            INPUT_ERROR(in, DIAG_TOO_LARGE,
                        "a header's name may have %d bytes (limit `header_name_bytes`): `%.80s...`",
                        LIMIT_HEADER_NAME_BYTES, name);
            continue;
        }
        struct input header = input_member(in, name);
        const char *text = input_string(header);
        if (check_one_line(header, name) && text)
            VEC_PUSH(in.diags->arena, &reader->request.headers,
                     (struct request_header){name, text});
    }
}

static void read_names(struct reader *reader, struct input in) {
    string_vec names = read_strings(in);
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i])
            check_one_line(input_item(in, i), names.items[i]);
    reader->request.names = names;
}

static void read_emit(struct reader *reader, struct input in) {
    static const char *const outputs[] = {"ptx", "regions", "kernel", "script", "sass"};
    static const unsigned bits[] = {EMIT_PTX, EMIT_REGIONS, EMIT_KERNEL, EMIT_SCRIPT, EMIT_SASS};
    string_vec words = read_strings(in);
    for (size_t i = 0; i < words.count; i++) {
        if (!words.items[i])
            continue;
        size_t chosen = choose_word(in.diags, DIAG_BAD_REQUEST, place_of(input_item(in, i).path),
                                    "output", words.items[i], outputs, COUNT_OF(outputs));
        if (chosen < COUNT_OF(bits))
            reader->request.emit |= bits[chosen];
    }
}

static void read_werror(struct reader *reader, struct input in) {
    reader->request.werror = input_flag(in, false);
}

static void read_cache(struct reader *reader, struct input in) {
    reader->request.cache = input_flag(in, true);
}

/* A fraction is allowed, as in what is left of a caller's own deadline. */
static void read_timeout(struct reader *reader, struct input in) {
    if (!input_expect(in, json_is_number(in.value), "a number of milliseconds"))
        return;
    double ms = json_number_value(in.value);
    if (ms >= 1 && ms <= reader->max_timeout_ms)
        reader->request.timeout_ms = (uint32_t)ms;
    else
        INPUT_REFUSE(in, "expected a number from 1 to %u (limit `timeout_ms`)",
                     reader->max_timeout_ms);
}

static void read_run(struct reader *reader, struct input in) {
    reader->request.run = run_read(in.value, in.path, reader->max_timeout_ms, in.diags);
}

static const struct field {
    const char *name;
    void (*read)(struct reader *reader, struct input in);
    bool is_input;
} FIELDS[] = {
    {"kernel", read_kernel, .is_input = true},
    {"script", read_script, .is_input = true},
    {"cuda", read_cuda, .is_input = true},
    {"ptx", read_ptx, .is_input = true},
    {"target", .read = read_target},
    {"route", .read = read_route},
    {"options", .read = read_options},
    {"headers", .read = read_headers},
    {"names", .read = read_names},
    {"emit", .read = read_emit},
    {"werror", .read = read_werror},
    {"cache", .read = read_cache},
    {"timeout_ms", .read = read_timeout},
    {"run", .read = read_run},
};

static void read_fields(struct reader *reader, struct input whole) {
    const char *names[COUNT_OF(FIELDS)];
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        names[i] = FIELDS[i].name;
    const char *input = nullptr;
    const char *key;
    json_t *value;
    json_object_foreach (whole.value, key, value) {
        struct input in = input_member(whole, key);
        size_t row = choose_word(in.diags, DIAG_BAD_REQUEST, place_of(in.path), "field", key, names,
                                 COUNT_OF(names));
        if (row == COUNT_OF(names))
            continue;
        if (FIELDS[row].is_input && input) {
            INPUT_REFUSE(in, "a request has one input, but this has both `%s` and `%s`", input,
                         key);
            continue;
        }
        input = FIELDS[row].is_input ? key : input;
        FIELDS[row].read(reader, in);
    }
    if (!input)
        INPUT_REFUSE(whole, "the request needs an input: `kernel`, `script`, `cuda` or `ptx`");
}

const char *request_input(const struct request *request) {
    return request->cuda ? "cuda" : request->ptx ? "ptx" : request->kernel ? "kernel" : "script";
}

static void refuse_cpp_field(struct input in, const struct request *request) {
    diag_help(in.diags,
              INPUT_ERROR(in, DIAG_ROUTE_UNSUPPORTED, "`%s` is for C++, which %s", in.path->key,
                          request->ptx ? "`ptx` is not" : "the direct route does not go through"),
              request->ptx ? "leave it out" : "leave `route` out to compile with NVRTC");
}

static void leave_out_nvrtc(struct input in, struct request *request) {
    if (request->cuda) {
        diag_help(in.diags,
                  INPUT_ERROR(input_member(in, "route"), DIAG_ROUTE_UNSUPPORTED,
                              "the direct route is for `kernel` and `script`, not for `cuda`"),
                  "leave `route` out to compile with NVRTC");
        return;
    }
    if (request->headers.count)
        refuse_cpp_field(input_member(in, "headers"), request);
    if (request->names.count)
        refuse_cpp_field(input_member(in, "names"), request);
    request->direct_options =
        direct_options_read(&request->options, request->ptx != nullptr, in.diags);
}

struct request request_read(json_t *tree, uint32_t max_timeout_ms, enum target native,
                            struct diags *diags) {
    struct reader reader = {{.cache = true}, max_timeout_ms, native};
    struct input in = {diags, tree, nullptr};
    if (json_is_string(tree)) {
        diag_help(diags, INPUT_REFUSE(in, "expected a request object, but found a string"),
                  "if that string is JSON itself, it was encoded twice");
        return reader.request;
    }
    if (!input_expect(in, json_is_object(tree), "a request object"))
        return reader.request;
    read_fields(&reader, in);
    struct request *request = &reader.request;
    if (!json_object_get(tree, "target"))
        diag_help(diags, INPUT_REFUSE(in, "`target` is missing"),
                  "add \"target\": \"sm_90\", or a list of targets");
    if ((request->cuda || request->ptx) && (request->emit & ~(unsigned)(EMIT_PTX | EMIT_SASS)))
        INPUT_REFUSE(input_member(in, "emit"),
                     "`regions`, `kernel` and `script` are outputs of a kernel, not of `%s`",
                     request_input(request));
    if (request->ptx || request->direct)
        leave_out_nvrtc(in, request);
    request->werror |= request->options.werror;
    return *request;
}

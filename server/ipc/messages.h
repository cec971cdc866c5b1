/* What the front, the spawner and the workers say to each other, each with its codec (wire.h).
 *
 * A job is an order and a payload; the payload is large and passes through the front untouched.
 *
 *     role      order                 payload      result
 *     planner   struct plan_order     the body     struct plan
 *     compiler  struct compile_order  a unit       struct compiled
 *     builder   struct build_order    a recipe     struct built
 *     simulator struct plan_order     the body     struct plan, with the run in its head
 */
#pragma once

#include <sys/socket.h>

#include "core/base/target.h"
#include "protocol/run.h"
#include "server/ipc/digest.h"
#include "server/ipc/wire.h"

enum role { ROLE_PLANNER, ROLE_COMPILER, ROLE_BUILDER, ROLE_SIMULATOR, ROLE_COUNT };

/* Before each job on a worker's socket. */
struct job_frame {
    uint32_t order_size;
    uint32_t payload_size;
};

/* Before each result. A worker's first has no result after it, and says that the worker is ready;
 * there, `retiring` says that the worker before it in its slot crashed. */
struct result_frame {
    uint32_t size;
    uint32_t retiring; /* nonzero if the worker takes no more jobs */
};

enum { LARGEST_RESULT_BYTES = 256 << 20 };

/* The spawner's socket is this descriptor, and keeps the bounds of messages. */
enum { SPAWNER_FD = 3, SPAWNER_MESSAGE_BYTES = 8192 };

/* Inside `pch_dir`. Each compiler has a folder of its own there too. */
#define PCH_READY_FOLDER "ready"
#define PCH_BUILDER_FOLDER "builder"

/* From `pch_dir`, a recipe's digest and an ending. A proof that has passed is an empty file. */
#define PCH_READY_PATH "%s/" PCH_READY_FOLDER "/%s%s"
#define PCH_HEAD_ENDING ".pch"
#define PCH_PROOF_ENDING ".proof"

/* The front's first message to the spawner. */
struct spawner_settings {
    const char *pch_dir;       /* or nullptr */
    const char *libraries_dir; /* or nullptr */
    uint32_t slots;
    uint32_t memory_mb;
    uint32_t max_timeout_ms;
    bool allow_unsandboxed;
};
wire_codec spawner_settings_codec;

/* The spawner's only message. */
struct spawner_hello {
    const char *error; /* why there will be no workers, or nullptr */
    const char *nvrtc_version;
    const char *assembler;
    const char *toolchain_sources; /* real paths, a line each; empty where one is missing */
    bool has_disassembler;
    bool sandboxed;
};
wire_codec spawner_hello_codec;

/* Ends the worker in `slot`, if any, and starts one there that serves the attached socket. */
struct spawner_command {
    uint32_t slot;
    enum role role;
};

/* Room for that attachment. */
struct descriptor_message {
    alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(int))];
};

/* What became of a job. */
enum fate { FATE_DONE, FATE_CRASHED, FATE_TIMED_OUT, FATE_CANCELLED, FATE_COUNT };

struct target_outcome {
    enum fate fate;
    bool ok;
    struct slice messages; /* as in struct compiled */
};

enum run_stage { RUN_NOT_YET, RUN_TO_BIND, RUN_FAILED };

/* Once the compiles have passed, a request with `run` is planned again for its launch, and once
 * more if a GPU then finds fault with it. */
struct run_order {
    enum run_stage stage;
    uint32_t part;            /* which of the request's targets is run */
    struct slice runnable;    /* with RUN_TO_BIND: as in struct compiled */
    struct slice diagnostics; /* with RUN_FAILED: as in struct gpu_report */
};

/* A request is planned once as if its compiles will pass in silence. If one has anything to say,
 * the request is planned again with the outcomes, so that only then is a source map needed. */
struct plan_order {
    bool check_only;
    enum target native;  /* or TARGET_COUNT */
    uint32_t timeout_ms; /* that the compiles were given */
    uint32_t outcome_count;
    struct target_outcome outcomes[TARGET_COUNT];
    struct run_order run;
    const char *libraries; /* the name of their snapshot, or "" */
};
wire_codec plan_order_codec;

struct plan {
    uint32_t status;
    struct slice head; /* the answer's JSON, up to where `cubins` and `timings` go */
    bool with_cubins;
    bool cacheable;
    double check_ms;
    double render_ms;
    uint32_t timeout_ms;   /* 0 for the daemon's default */
    uint32_t target_count; /* 0 if there is nothing to compile */
    enum target targets[TARGET_COUNT];
    struct slice unit;      /* all that a compile depends on, but for its target */
    enum run_device device; /* that is to run it after the compiles */
    uint32_t run_timeout_ms;
    double simulated_ms;
    struct slice launch; /* for a GPU, from launch_encode(); empty until it is bound */
};
wire_codec plan_codec;

struct compile_order {
    enum target target;
};
wire_codec compile_order_codec;

struct compiled {
    bool ok;
    bool transient;        /* the same job might end otherwise next time */
    struct slice messages; /* the compiler's, in the unit's coordinates; empty if it had none */
    struct slice cubin;
    struct slice fields;     /* the JSON of an item of `cubins`, up to where `cached` goes */
    struct slice runnable;   /* a struct runnable, if the unit wanted one */
    struct slice pch_report; /* a struct pch_report, or empty; no part of what is cached */
};
wire_codec compiled_codec;

enum pch_event { PCH_USED, PCH_UNUSABLE, PCH_MISSED };

/* What a compiler has to tell of a precompiled header or a proof. */
struct pch_note {
    enum pch_event kind;
    struct digest key; /* of its recipe */
    /* With PCH_MISSED, as in struct pch_recipes; each is encoded, or empty where there is none. */
    struct slice proof;
    struct slice shared;
    struct slice exact;
    bool may_be_rare;
};

struct pch_report {
    uint32_t count;
    struct pch_note notes[16]; /* a few for each compile that a job may take */
};
wire_codec pch_report_codec;

struct build_order {
    const char *pch_path;
};
wire_codec build_order_codec;

struct built {
    bool ok;
    bool transient;
};
wire_codec built_codec;

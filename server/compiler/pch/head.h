/* What the two kinds of split (split.h) share: flags, and the macros that are set aside. */
#pragma once

#include "core/base/buf.h"
#include "server/compiler/pch/proof.h"
#include "server/compiler/pch/split.h"

#define HEAD_END "#pragma nv_hdrstop\n"

/* Expanding this is an error even if the result is thrown away, pasted or made into a string. */
#define HEAD_POISON PROOF_POISON "(,) @"

struct head {
    const struct unit *unit;
    bool provable;         /* macros may be set aside */
    struct map predefined; /* by the job's options */
    struct map aside;
    string_vec options; /* the job's, less the macros that are set aside */
    struct buf later;   /* definitions that go after the head */
    struct split split; /* for the caller to add the files and the call to */
};

struct head head_begin(const struct unit *unit, const struct recipe *recipe, bool exact);

/* Whether it is worth trying to prove that the toolkit never looks at the macro. */
bool head_may_set_aside(const struct head *head, const char *name);
void head_set_aside(struct head *head, const char *name);

/* The macro that `option` defines, if it may be set aside; or nullptr. */
const char *head_movable_macro(const struct head *head, const char *option);

/* For each of the job's options, in order. */
void head_add_option(struct head *head, const char *option, bool aside);

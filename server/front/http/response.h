/* Hands a reply to libmicrohttpd, with its headers. */
#pragma once

#include <microhttpd.h>

#include "server/front/http/record.h"
#include "server/front/reply.h"

#define REQUEST_ID_HEADER "X-Request-Id"

/* False if there is no memory. */
bool response_init();

/* Takes over `reply`, and notes in `record` what is sent. If `reply` is nullptr, or memory runs out
 * here, that is a 503. With `last`, the connection closes after it. */
enum MHD_Result response_queue(struct MHD_Connection *connection, struct reply *reply, bool last,
                               struct call_record *record);

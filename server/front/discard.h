/* Freeing a blob of 100 MB takes the kernel 10 ms, which the loop can't spare all at once. */
#pragma once

#include "server/ipc/blob.h"

/* blob_release(), for a blob that may be large. Its pages go back over the loop's next turns. */
void discard_blob(struct blob *blob);

/* How soon, and in how much memory, a request past each limit is refused. */
#pragma once

void measure_limits();

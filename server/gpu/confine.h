/* A runner's sandbox. The driver is closed, and each release may need something new, so this
 * denies what is dangerous instead of listing what is needed. It comes in two parts, both before
 * the first job is read. Each applies what the machine allows, and returns whether that was all. */
#pragma once

/* What must be in force before the driver starts its threads, since they only inherit it: no
 * capabilities, no programs run, and no file written but the driver's own. */
bool confine_before_driver();

/* What might get in the way of the driver's start: no reading outside the system's folders and
 * that of `library`, and, for every thread, no network and no reaching into other processes. */
bool confine_after_driver(const char *library);

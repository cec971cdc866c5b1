/* The rows on many requests at once: hits against nginx, hits under load, and scaling. */
#pragma once

void measure_throughput();

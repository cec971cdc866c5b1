#pragma once

/* The pool's own costs, on stand-in GPUs. It changes the environment, so it comes last. */
void measure_gpu_pool();
